"""`shine study` and `shine report`."""

from pathlib import Path
from typing import Annotated

import typer

from shine_qd.cli.common import Trust, command
lazy from shine_qd.studies.outputs import PAGE
lazy from shine_qd.studies.report import write_report
lazy from shine_qd.studies.study import run_study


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
    with command("The same command goes on from here.", imports=True):
        runs = run_study(
            file,
            out,
            workers=workers,
            cluster=cluster,
            seeds=seeds,
            generations=generations,
            progress=True,
        )
    failed = int(runs["error"].notna().sum())
    typer.echo(f"{len(runs) - failed} runs finished, {failed} failed. Report: {out / PAGE}")
    raise typer.Exit(1 if failed else 0)


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A study's folder.")],
    trust: Trust = False,
) -> None:
    """Make a study's report again, from the runs that have finished."""
    with command(imports=trust):
        typer.echo(f"Report: {write_report(folder, trust=trust)}")
