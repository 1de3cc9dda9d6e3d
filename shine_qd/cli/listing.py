"""`shine list`."""

import typer

lazy from shine_envs.registry import ENVIRONMENTS
lazy from shine_qd.algorithms.table import ALGORITHMS
lazy from shine_qd.experiments.settings import COMMON_SETTINGS
lazy from shine_qd.problems.named import FUNCTIONS


def list_names() -> None:
    """List the environments, the functions, the algorithms and their settings."""
    typer.echo("Environments (any other Gymnasium id works too)")
    for env_id, entry in ENVIRONMENTS.items():
        typer.echo(f"  {env_id:28}{entry.about}")
    typer.echo("\nFunctions (module:problem works too)")
    for name, make in FUNCTIONS.items():
        typer.echo(f"  {name:28}{str(make.__doc__).splitlines()[0].rstrip('.')}")
    typer.echo("\nAlgorithms, with the defaults of their settings")
    for name, algorithm in ALGORITHMS.items():
        pairs = (
            key if value is None else f"{key}={value}" for key, value in algorithm.settings.items()
        )
        typer.echo(f"  {name:17}{algorithm.about}\n{'':21}{' '.join(pairs)}")
    typer.echo(f"\nSettings of every algorithm\n  {' '.join(COMMON_SETTINGS)} neat.KEY")
