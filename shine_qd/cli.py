"""The `shine` command. Each subcommand imports what it needs, so that `--help` is quick."""

import contextlib
import itertools
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(
    help="Quality diversity and neuroevolution on a laptop.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")]
Threads = Annotated[
    int | None,
    typer.Option(min=1, help="Threads; processes for other environments. [default: one a core]"),
]
Trust = Annotated[
    bool, typer.Option("--trust", help="Import the modules that the run folder names.")
]


def _pairs_option(flag: str, about: str) -> Any:
    return typer.Option(flag, metavar="KEY=VALUE", help=f"{about} Repeat for more.")


def _pairs(texts: list[str] | None) -> dict[str, Any]:
    """A value is read as TOML (7, 0.5, true, [1, 2]); anything else is text."""
    pairs = {}
    for text in texts or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise ValueError(f"{text!r} is not of the form KEY=VALUE.")
        try:
            literal = value.lower() if value in ("True", "False") else value
            pairs[key] = tomllib.loads(f"value = {literal}")["value"]
        except tomllib.TOMLDecodeError:
            pairs[key] = value
    return pairs


@contextlib.contextmanager
def _command(to_go_on: str = "", imports: bool = False) -> Iterator[None]:
    """Reports a user's mistake as one message, with no traceback."""
    from gymnasium.error import Error as GymnasiumError

    if imports:  # "module:name" may be a file in the working folder.
        sys.path.append(str(Path.cwd()))
    try:
        yield
    except (ValueError, OSError, GymnasiumError, ModuleNotFoundError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        typer.echo(f"Stopped. {to_go_on}", err=True)
        raise typer.Exit(130) from None


def _conclude(folder: Any) -> None:
    from shine_qd.analysis.run_plot import plot_run

    summary = folder.summary()
    found = f"{summary['targets_found']} of {summary['targets']} targets reached"
    result = f"Solved in generation {summary['solved_at']}" if summary["solved_at"] else found
    typer.echo(f"{result}. Best objective {summary['best_objective']:.6g}", nl=False)
    if "unseen_objective" in summary:
        typer.echo(f" ({summary['unseen_objective']:.6g} on unseen seeds)", nl=False)
    typer.echo(f", in {summary['evaluations']:,} evaluations.")
    typer.echo(f"Picture: {plot_run(folder)}\nWatch:   shine replay {folder.path}")


@app.command()
def run(
    env_id: Annotated[str, typer.Argument(help="A Gymnasium id.")] = "ShineMaze-Hard-v0",
    algorithm: Annotated[str, typer.Option(help="See shine list.")] = "shine-frontier",
    seed: Annotated[int, typer.Option(help="Fixes the result.")] = 0,
    generations: int = 1000,
    population: Annotated[int | None, typer.Option(help="[default: the NEAT config's]")] = None,
    threads: Threads = None,
    env_arg: Annotated[list[str] | None, _pairs_option("--env-arg", "For gym.make.")] = None,
    setting: Annotated[list[str] | None, _pairs_option("--set", "See shine list.")] = None,
    stop_when_solved: Annotated[
        bool, typer.Option("--stop-when-solved", help="Stop once every target is reached.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="A new or empty folder. [default: a new one in runs/]")
    ] = None,
) -> None:
    """Run one algorithm in one environment."""
    numbered = (Path("runs", f"run-{number}") for number in itertools.count(1))
    out = out or next(path for path in numbered if not path.exists())
    with _command(f"To go on: shine resume {out}", imports=True):
        env_args, settings = _pairs(env_arg), _pairs(setting)
        from shine_qd.experiments.run import run as start

        folder = start(
            env_id,
            algorithm,
            out=out,
            seed=seed,
            generations=generations,
            population=population,
            env_args=env_args,
            settings=settings,
            stop_when_solved=stop_when_solved,
            threads=threads,
            progress=True,
        )
        _conclude(folder)


@app.command()
def resume(
    path: Folder,
    generations: Annotated[int | None, typer.Option(help="A new total.")] = None,
    threads: Threads = None,
    trust: Trust = False,
) -> None:
    """Finish a stopped run, or extend a finished one."""
    with _command(f"To go on: shine resume {path}", imports=trust):
        from shine_qd.experiments.run import resume as go_on

        _conclude(go_on(path, generations=generations, threads=threads, trust=trust, progress=True))


@app.command()
def replay(
    path: Folder,
    video: Annotated[
        Path | None, typer.Option(help="A .gif or .mp4, in place of a window.")
    ] = None,
    target: Annotated[
        int | None, typer.Option(help="The best at this exit or gate, from 0.")
    ] = None,
    trust: Trust = False,
) -> None:
    """Watch a run's best solution."""
    with _command(imports=trust):
        from shine_qd.experiments.folder import RunFolder
        from shine_qd.experiments.replay import film, watch

        folder = RunFolder(path)
        info = film(folder, video, target, trust) if video else watch(folder, target, trust)
        if "objective" in info:
            typer.echo(f"Objective {info['objective']:.6g}." + f" Video: {video}" * bool(video))


@app.command()
def plot(
    path: Folder,
    out: Annotated[
        Path | None, typer.Option(help="PNG, PDF or SVG. [default: DIR/run.png]")
    ] = None,
) -> None:
    """Draw a run's behaviours and progress."""
    with _command():
        from shine_qd.analysis.run_plot import plot_run
        from shine_qd.experiments.folder import RunFolder

        typer.echo(f"Picture: {plot_run(RunFolder(path), out)}")


@app.command()
def study(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", help="A study file.")],
    out: Annotated[Path, typer.Option(help="A new folder, or this study's, to go on with it.")],
    workers: Annotated[int | None, typer.Option(help="Processes. [default: one a core]")] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(help="Use only this many seeds.")] = None,
    generations: Annotated[int | None, typer.Option(help="In place of the file's.")] = None,
) -> None:
    """Run a grid of environments, algorithms and seeds, and write a report."""
    with _command("The same command goes on from here.", imports=True):
        from shine_qd.experiments.study import run_study

        options = {
            "workers": workers,
            "cluster": cluster,
            "seeds": seeds,
            "generations": generations,
        }
        runs = run_study(file, out, progress=True, **options)  # type: ignore[arg-type]
    failed = int(runs["error"].notna().sum())
    typer.echo(
        f"{len(runs) - failed} runs finished, {failed} failed. Report: {out / 'report.html'}"
    )
    raise typer.Exit(1 if failed else 0)


@app.command("list")
def list_names() -> None:
    """List the environments, the algorithms and their settings."""
    from shine_envs.registry import ENVIRONMENTS
    from shine_qd.experiments.algorithms import ALGORITHMS
    from shine_qd.experiments.plan import COMMON_SETTINGS

    typer.echo("Environments (any other Gymnasium id works too)")
    for env_id, entry in ENVIRONMENTS.items():
        typer.echo(f"  {env_id:28}{entry.about}")
    typer.echo("\nAlgorithms, with the defaults of their settings")
    for name, algorithm in ALGORITHMS.items():
        pairs = (
            key if value is None else f"{key}={value}" for key, value in algorithm.settings.items()
        )
        typer.echo(f"  {name:17}{algorithm.about}\n{'':21}{' '.join(pairs)}")
    typer.echo(f"\nSettings of every algorithm\n  {' '.join(COMMON_SETTINGS)} neat.KEY")
