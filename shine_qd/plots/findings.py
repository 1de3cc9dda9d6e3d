"""Every evaluation of a run, as a point in the space that the run is judged in."""

from dataclasses import dataclass

import numpy as np

from shine_qd.analysis.metrics import GRID
from shine_qd.experiments.folder import RunFolder


@dataclass(frozen=True)
class Findings:
    """What a run has found so far. The arrays have a row for each evaluation, in order.

    Attributes:
        measures: Those of the reporting descriptor, if the run has one.
        has_parents: Whether the record says from which solution each one was bred.
        labels: A name for each measure.
        ranges: (measures, 2). Where the run states none, they span what it found.
        grid: The number of cells along each measure.
    """

    objective: np.ndarray
    measures: np.ndarray
    has_parents: bool
    population: int
    labels: list[str]
    ranges: np.ndarray
    grid: np.ndarray

    @classmethod
    def of(cls, folder: RunFolder) -> Findings:
        """Reads a run that is finished, going on or stopped.

        Raises:
            ValueError: If it has not finished a generation.
        """
        record = folder.record()
        if not len(record):
            raise ValueError(f"{folder.path} has not finished a generation yet.")
        fields, maps = record.dtype.names or (), folder.maps()
        measures = record["reported" if "reported" in fields else "measures"]
        measures = measures.reshape(-1, measures.shape[-1])
        count = measures.shape[1]
        ranges = np.array([span(values) for values in measures.T])
        grid = np.full(count, GRID)
        if "ranges" in maps:
            ranges[: len(maps["ranges"])] = maps["ranges"]
            if "centroids" not in maps:
                grid[: maps["best"].ndim] = maps["best"].shape
        named = maps["labels"].tolist()[:count]
        return cls(
            objective=record["objective"].ravel(),
            measures=measures,
            has_parents="parent" in fields,
            population=record["objective"].shape[1],
            labels=[*named, *(f"measure {index}" for index in range(len(named), count))],
            ranges=ranges,
            grid=grid,
        )

    @property
    def generations(self) -> int:
        """How many the run has finished."""
        return len(self.objective) // self.population

    def generation_of(self, evaluations: np.ndarray) -> np.ndarray:
        """Generations count from 1."""
        return evaluations // self.population + 1


def span(values: np.ndarray) -> tuple[float, float]:
    """The least and the greatest value, or a range round them if they are equal."""
    low, high = float(values.min()), float(values.max())
    margin = 0 if low < high else max(0.5, abs(low) / 2)
    return low - margin, high + margin


def headline(folder: RunFolder) -> str:
    """What a picture or a page calls the run."""
    run = folder.settings
    return f"{run.algorithm} on {run.env}, seed {run.seed}"
