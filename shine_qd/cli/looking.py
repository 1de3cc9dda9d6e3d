"""The subcommands that show a run folder."""

from pathlib import Path
from typing import Annotated

import typer

from shine_qd.cli.common import Folder, Trust, command
lazy from shine_qd.evaluation.evaluator import Evaluator
lazy from shine_qd.experiments.folder import RunFolder
lazy from shine_qd.plots.elites import parse_measures, pick
lazy from shine_qd.plots.page.content import explore as write_page
lazy from shine_qd.plots.replay import Episode, episode_note, introduction, vector_report
lazy from shine_qd.plots.run_plot import film_search, plot_run
lazy from shine_qd.plots.scenery import has_episodes, playable_problem
lazy from shine_qd.plots.videos import FORMATS


def replay(
    path: Folder,
    video: Annotated[
        Path | None, typer.Option(help="A .gif or .mp4, in place of a window.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="X,Y", help="The elite nearest to these measures.")
    ] = None,
    target: Annotated[
        int | None, typer.Option(help="The best at this exit or gate, from 0.")
    ] = None,
    evaluation: Annotated[
        int | None, typer.Option(help="The elite that this evaluation found, from 0.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="The episode's seed. [default: the one it was scored in]")
    ] = None,
    trust: Trust = False,
) -> None:
    """Watch a run's best solution, or another that it has kept."""
    with command(imports=trust):
        folder = RunFolder(path)
        measures = None if at is None else parse_measures(at)
        elite = pick(folder, target=target, at=measures, evaluation=evaluation)
        problem = playable_problem(folder, trust) if has_episodes(folder) or trust else None
        typer.echo(introduction(elite))
        if not isinstance(problem, Evaluator):
            if video:
                raise ValueError(f"{path} names no environment, so it has no episode to film.")
            typer.echo(vector_report(folder, elite, seed, trust))
            return
        episode = Episode(folder, problem, elite, seed)
        typer.echo(episode_note(problem, elite, episode.seed))
        if video:
            episode.film(video)
            typer.echo(f"{episode.verdict()} Video: {video}")
        else:
            episode.watch()
            typer.echo(episode.verdict())


def plot(
    path: Folder,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="As --out.")] = None,
    video: Annotated[
        bool, typer.Option("--video", help="Film the search spreading, as an MP4 or a GIF.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(help="PNG, PDF or SVG. [default: DIR/run.png, or DIR/search.mp4]"),
    ] = None,
    trust: Trust = False,
) -> None:
    """Draw a run's behaviours and progress."""
    with command(imports=trust):
        if file and out:
            raise ValueError(f"Name one file to write, not both {file} and {out}.")
        # An option cannot have an optional value, so `--video FILE DIR` arrives in this order.
        if video and file and path.suffix.lower() in FORMATS:
            path, file = file, path
        if video:
            typer.echo(f"Video: {film_search(RunFolder(path), file or out, trust=trust)}")
        else:
            typer.echo(f"Picture: {plot_run(RunFolder(path), file or out, trust=trust)}")


def explore(
    path: Folder,
    out: Annotated[Path | None, typer.Option(help="[default: DIR/explore.html]")] = None,
    trust: Trust = False,
) -> None:
    """Write a page on which to click through a run's solutions."""
    with command(imports=trust):
        typer.echo(f"Page: {write_page(path, out, trust=trust, progress=True)}")


COMMANDS = (replay, plot, explore)
