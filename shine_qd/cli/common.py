"""The options that the subcommands share, and how they report a mistake."""

import contextlib
import errno
import sys
import tomllib
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.models import OptionInfo
lazy from gymnasium.error import Error as GymnasiumError

lazy from shine_envs.checks import UserCodeError, users_frame

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")]
Threads = Annotated[
    int | None,
    typer.Option(min=1, help="Threads; processes for other environments. [default: one a core]"),
]
Trust = Annotated[
    bool, typer.Option("--trust", help="Import the modules that the run folder names.")
]


def pairs_option(flag: str, about: str) -> OptionInfo:
    return typer.Option(flag, metavar="KEY=VALUE", help=f"{about} Repeat for more.")


def pairs_of(texts: list[str] | None) -> dict[str, Any]:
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


def _explanation(error: Exception, to_go_on: str) -> str | None:
    """One message for a fault that a user can mend, or None for a fault of this package."""
    if isinstance(error, UserCodeError):
        return f"{error}\n{to_go_on}"
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        return f"The disk is full ({error.strerror}). Make some room.\n{to_go_on}"
    if isinstance(error, BrokenExecutor):
        return (
            "A worker process died. Its environment may have crashed, or used up the memory; "
            f"with --threads 1 it runs in this process.\n{to_go_on}"
        )
    is_mistake = isinstance(error, ValueError | OSError | GymnasiumError | ModuleNotFoundError)
    frame = users_frame(error) or (users_frame(error.__cause__) if error.__cause__ else None)
    if frame is None:
        return str(error) if is_mistake else None
    return f"{type(error).__name__} ({frame.filename}, line {frame.lineno}): {error}\n{to_go_on}"


@contextlib.contextmanager
def command(to_go_on: str = "", imports: bool = False) -> Iterator[None]:
    """Reports a user's mistake as one message, with no traceback.

    Args:
        to_go_on: How to continue, for a stop that loses nothing.
        imports: Whether a "module:name" may be a file in the working folder.
    """
    if imports:
        sys.path.append(str(Path.cwd()))
    try:
        yield
    except Exception as error:
        explanation = _explanation(error, to_go_on)
        if explanation is None:
            raise
        typer.echo(f"Error: {explanation.rstrip()}", err=True)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        typer.echo(f"Stopped. {to_go_on}", err=True)
        raise typer.Exit(130) from None
