"""`shine run` and `shine resume`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from shine_qd.cli.common import Folder, Threads, Trust, command, pairs_of, pairs_option
lazy from shine_qd.experiments import files, running, sources
lazy from shine_qd.experiments.folder import RunFolder
lazy from shine_qd.experiments.plan import make_plan
lazy from shine_qd.experiments.running import resume as go_on
lazy from shine_qd.experiments.stepping import Search
lazy from shine_qd.plots.run_plot import plot_run


def _findings(summary: dict[str, Any], has_goal: bool) -> list[str]:
    """What a run found, in a few sentences."""
    is_noisy, spent = "unseen_episodes" in summary, f"{summary['evaluations']:,} evaluations"
    confirmed = ", as confirmed on fresh episodes" if is_noisy else ""
    lines = []
    if summary["solved_at"]:
        lines.append(f"Solved in generation {summary['solved_at']}{confirmed}.")
    elif has_goal:
        found = f"{summary['targets_found']} of {summary['targets']}"
        lines.append(f"{found} targets reached{confirmed}.")
    if is_noisy:
        lines += [
            f"The champion averages {summary['unseen_objective']:.6g} (standard error "
            f"{summary['unseen_error']:.2g}) in {summary['unseen_episodes']} unseen episodes.",
            f"The search took {spent} ({summary['episodes']:,} episodes), and confirming took "
            f"{summary['confirmation_episodes']:,} more episodes.",
        ]
    else:
        lines.append(f"Best objective {summary['best_objective']:.6g}, in {spent}.")
    if summary["coverage"] is not None:
        offset = f" (counted from {summary['qd_offset']:.6g})" if summary["qd_offset"] else ""
        lines.append(
            f"Coverage {summary['coverage']:.1%}, QD-score {summary['qd_score']:.6g}{offset}."
        )
    if "reevaluated_coverage" in summary:
        lines.append(
            f"With the elites evaluated again ({summary['reevaluation_episodes']:,} episodes): "
            f"coverage {summary['reevaluated_coverage']:.1%}, "
            f"QD-score {summary['reevaluated_qd_score']:.6g}."
        )
    return lines


def _conclude(folder: RunFolder, trust: bool) -> None:
    facts = folder.facts
    has_goal = facts.goal is not None or facts.targets not in (["objective"], ["return"])
    typer.echo("\n".join(_findings(folder.summary(), has_goal)))
    typer.echo(f"Picture: {plot_run(folder, trust=trust)}")
    flag = " --trust" if sources.imports(sources.for_replay(folder.settings)) else ""
    typer.echo(f"Explore: shine explore {folder.path}{flag}")
    if folder.settings.neat_config:
        typer.echo(f"Watch:   shine replay {folder.path}{flag}")


def run(
    problem: Annotated[
        str,
        typer.Argument(
            metavar="[ENV]", help="A Gymnasium id, a function from shine list, or module:problem."
        ),
    ] = "ShineMaze-Hard-v0",
    algorithm: Annotated[
        str | None, typer.Option(help="See shine list. [default: one that suits the problem]")
    ] = None,
    seed: Annotated[int, typer.Option(help="Fixes the result.")] = 0,
    generations: Annotated[int, typer.Option(help="How many batches to evaluate.")] = 1000,
    population: Annotated[
        int | None, typer.Option(help="The size of a batch. [default: one that suits the problem]")
    ] = None,
    threads: Threads = None,
    env_arg: Annotated[
        list[str] | None, pairs_option("--env-arg", "For gym.make, or for the function.")
    ] = None,
    setting: Annotated[list[str] | None, pairs_option("--set", "See shine list.")] = None,
    stop_when_solved: Annotated[
        bool, typer.Option("--stop-when-solved", help="Stop once every target is reached.")
    ] = False,
    start_from: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Begin from this earlier run's solutions.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A new or empty folder. [default: a new one in runs/]")
    ] = None,
) -> None:
    """Run one algorithm on one problem."""
    with command(imports=True):
        env_args, settings = pairs_of(env_arg), pairs_of(setting)
        plan = make_plan(
            problem,
            algorithm,
            seed=seed,
            generations=generations,
            population=population,
            env_args=env_args,
            settings=settings,
            stop_when_solved=stop_when_solved,
            start_from=start_from,
            try_out=False,
        )
        if plan.reason:
            typer.echo(f"Using {plan.run.algorithm}, because {plan.reason}.")
        search = Search(plan, threads)
        out = out or files.new_folder(Path("runs"))
    flag = " --trust" if sources.imports(plan.run) else ""
    with command(f"To go on: shine resume {out}{flag}"):
        _conclude(running.start(search, out, progress=True), trust=True)


def resume(
    path: Folder,
    generations: Annotated[int | None, typer.Option(help="A new total.")] = None,
    threads: Threads = None,
    trust: Trust = False,
) -> None:
    """Finish a stopped run, extend a finished one, or rebuild its results."""
    flag = " --trust" if trust else ""
    with command(f"To go on: shine resume {path}{flag}", imports=trust):
        folder = go_on(path, generations=generations, threads=threads, trust=trust, progress=True)
        _conclude(folder, trust)
