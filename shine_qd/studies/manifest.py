"""`study.json`: what a study's folder holds, and all that its report needs beside the runs."""

import html
import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from shine_qd.experiments.files import (
    FORMAT,
    SETTINGS,
    FolderError,
    read_versioned,
    reading,
    write_json,
)
from shine_qd.experiments.folder import RunFolder
from shine_qd.validation import Table

MANIFEST = "study.json"


class Label(Table):
    """What tables call an environment or an algorithm: a name, then the values that are swept."""

    name: str
    swept: dict[str, Any] = Field(default_factory=dict)

    def __str__(self) -> str:
        return " ".join([self.name, *(f"{key}={value}" for key, value in self.swept.items())])

    def without(self, key: str) -> Label:
        return Label(name=self.name, swept={k: v for k, v in self.swept.items() if k != key})


class Entry(Table):
    """One condition: an environment and an algorithm, with their settings.

    Attributes:
        env: The environment's label.
        algorithm: The algorithm's label.
        folder: The name of the condition's folder under `runs`.
        env_id: The environment's id, or the problem's name.
        algorithm_name: The name of the algorithm that runs.
        generations: The budget of each run.
        keeps_archives: Whether its runs are to have archives.
        objects: The study's name for each part that was given as a Python object.
        code: A hash of the code that made or last checked the runs.
        unchecked: The seeds whose runs were made by other code, or without the archives that are
            wanted now, and have not been to a worker since.
        errors: The cause of each seed's failure.
    """

    env: Label
    algorithm: Label
    folder: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
    env_id: str
    algorithm_name: str
    generations: int
    keeps_archives: bool = True
    objects: dict[str, str] = Field(default_factory=dict)
    code: str = ""
    unchecked: list[int] = Field(default_factory=list)
    errors: dict[int, str] = Field(default_factory=dict)

    def run_path(self, seed: int) -> Path:
        """Relative to the study's folder."""
        return Path("runs", self.folder, f"seed-{seed}")


class Manifest(Table):
    """The study as it was last run. `earlier` has the conditions that it once had."""

    format: int = FORMAT
    title: str
    seeds: list[int]
    conditions: list[Entry]
    earlier: list[Entry] = Field(default_factory=list)

    @classmethod
    def read(cls, out: Path) -> Self:
        file = out / MANIFEST
        if not file.is_file():
            raise FolderError(f"{out} is not a study's folder: it has no {MANIFEST}.")
        stored = read_versioned(file)
        with reading(file):
            return cls.parse(_from_format_1(out, stored) if stored["format"] == 1 else stored, "")

    def write(self, out: Path) -> None:
        write_json(out / MANIFEST, self.model_dump())


def seeds_in(folder: Path) -> list[int]:
    """The seeds of the runs that have been started in a condition's folder."""
    names = (file.parent.name for file in folder.glob(f"seed-*/{SETTINGS}"))
    return sorted(int(match[1]) for name in names if (match := re.fullmatch(r"seed-(\d+)", name)))


def _from_format_1(out: Path, stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 lists only labels and folders. The rest is in its runs, and its report."""
    conditions, seeds = [], set()
    for condition in stored["conditions"]:
        folder = out / "runs" / condition["folder"]
        started = seeds_in(folder)
        if not started:
            continue
        run = RunFolder(folder / f"seed-{started[0]}").settings
        seeds.update(started)
        conditions.append(
            {
                "env": _split_label(condition["env"], run.env_args),
                "algorithm": _split_label(condition["algorithm"], run.settings),
                "folder": condition["folder"],
                "env_id": run.env,
                "algorithm_name": run.algorithm,
                "generations": run.generations,
            }
        )
    page = out / "report.html"
    found = re.search("<title>(.*?)</title>", page.read_text("utf-8") if page.exists() else "")
    title = html.unescape(found[1]) if found else "Study"
    return {"format": 1, "title": title, "seeds": sorted(seeds), "conditions": conditions}


def _split_label(text: str, values: dict[str, Any]) -> Label:
    """Takes each `key=value` of a run's own values off the end of a label."""
    for key, value in values.items():
        if text.endswith(ending := f" {key}={value}"):
            rest = _split_label(text.removesuffix(ending), values)
            return Label(name=rest.name, swept=rest.swept | {key: value})
    return Label(name=text)
