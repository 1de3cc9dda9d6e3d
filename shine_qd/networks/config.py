"""Reading neat-python config files: a user's, and the defaults of the domains."""

import configparser
import io
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import neat
from neat.config import UnknownConfigItemError
from pydantic import Field

from shine_envs.checks import number, unknown
from shine_qd.networks.genome import ArrayGenome
from shine_qd.networks.species import BatchSpeciesSet
from shine_qd.validation import Table

DEFAULTS = Path(__file__).with_name("configs")
MAX_BYTES = 1_000_000


class _NeatSection(Table):
    """neat-python's own errors for this section do not name the key."""

    pop_size: int
    fitness_criterion: str
    fitness_threshold: float = Field(allow_inf_nan=True)
    reset_on_extinction: bool
    no_fitness_termination: bool = False
    seed: Any = None


def read_config_text(path: str | os.PathLike[str]) -> str:
    if Path(path).stat().st_size > MAX_BYTES:
        raise ValueError(f"{path}: a NEAT config may have at most {MAX_BYTES:,} bytes.")
    return Path(path).read_text("utf-8-sig", errors="replace")


def load_neat_config(path: str | os.PathLike[str], **changes: Any) -> neat.Config:
    """Loads a neat-python config file. Its sections pick the genome and the species set.

    Args:
        path: A file with `[ArrayGenome]` or `[DefaultGenome]`, and `[BatchSpeciesSet]` or
            `[DefaultSpeciesSet]`, beside neat-python's other sections.
        **changes: Values to use in place of the file's, such as `weight_power=1.0`.
    """
    return parse_config(read_config_text(path), changes, str(path))


def parse_config(text: str, changes: Mapping[str, Any], source: str) -> neat.Config:
    """The config keeps the text that it was made from, with the changes, as `text`."""
    parser = configparser.ConfigParser(inline_comment_prefixes=("#", ";"), interpolation=None)
    try:
        if "\0" in text:
            raise ValueError("this is not UTF-8 text; save the file as UTF-8.")
        # configparser would take an indented key for the rest of the value above it.
        parser.read_file((" ".join(line.split()) for line in text.splitlines()), source)
        genome_type = _pick(parser, ArrayGenome, neat.DefaultGenome)
        species_type = _pick(parser, BatchSpeciesSet, neat.DefaultSpeciesSet)
        for key, value in changes.items():
            holders = [section for section in parser.values() if key in section]
            (holders or [parser[genome_type.__name__]])[0][key] = str(value)
        _NeatSection.parse(dict(parser.items("NEAT")), "[NEAT]")
        clean = io.StringIO()
        parser.write(clean)
        with tempfile.TemporaryDirectory() as folder:  # neat-python reads only from a file.
            file = Path(folder, "neat.ini")
            file.write_text(clean.getvalue(), "ascii", errors="backslashreplace")
            config = neat.Config(
                genome_type, neat.DefaultReproduction, species_type, neat.DefaultStagnation, file
            )
        if genome_type is neat.DefaultGenome:
            _check_stock_keys(parser["DefaultGenome"], config.genome_config)
        number("survival_threshold", config.reproduction_config.survival_threshold, 0, 1)
    except (configparser.Error, UnknownConfigItemError, RuntimeError, ValueError) as error:
        raise ValueError(f"{source}: {error}") from None
    except AssertionError:  # neat-python's way of refusing this one value.
        raise ValueError(f"{source}: initial_connection is not one of neat-python's.") from None
    config.text = clean.getvalue()
    return config


def _pick(parser: configparser.ConfigParser, *types: Any) -> Any:
    present = [kind for kind in types if parser.has_section(kind.__name__)]
    if len(present) != 1:
        names = " and ".join(f"[{kind.__name__}]" for kind in types)
        raise ValueError(f"it needs exactly one of the sections {names}.")
    return present[0]


def _check_stock_keys(section: Mapping[str, str], genome_config: Any) -> None:
    """neat-python would ignore a misspelt key here."""
    known = [name for name in vars(genome_config) if not name.startswith("_")]
    for key in section:
        if key not in known:
            raise ValueError(f"[DefaultGenome]: {unknown('key', key, known)}")
