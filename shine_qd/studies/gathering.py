"""The curves and maps of one environment's runs, gathered one run at a time."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shine_qd.analysis import metrics
from shine_qd.experiments.folder import RunFolder
from shine_qd.studies.measures import CURVES, MEASURES, TARGET_PREFIX

MAP_MEASURES = {
    "reliability": metrics.reliability,
    "precision": metrics.precision,
    "map_coverage": metrics.map_coverage,
}
_CURVE_POINTS = 200
# What the runs of a pool have in common: their world, then their space, and maybe their objective.
type Pool = tuple[str, ...]


class Gathered(NamedTuple):
    """The finished runs of one environment.

    Attributes:
        runs: Their rows of `runs.csv`, with the measures of illumination added.
        curves: Their rows of `curves.csv`.
        maps: For each label whose runs share a space: `RunFolder.maps`, over all its runs.
    """

    runs: pd.DataFrame
    curves: pd.DataFrame
    maps: dict[str, dict[str, np.ndarray]]


def gather(out: Path, runs: pd.DataFrame) -> Gathered:
    curves, maps = [], {}
    for label, own in runs.groupby("label", sort=False):
        curves += [quartiles.assign(label=label) for quartiles in _quartiles(out, own)]
        if own["coverage"].notna().all() and (pooled := _pooled_maps(out, own)):
            maps[label] = pooled
    columns = ["label", "measure", "generation", "evaluations", "runs", "mean"]
    table = pd.concat(curves, ignore_index=True)[[*columns, "low", "median", "high"]]
    return Gathered(runs.join(_illumination(out, runs)), table, maps)


def _curves_of(folder: RunFolder, qd_offset: float) -> pd.DataFrame:
    curves = folder.curves(qd_offset=qd_offset)[list(CURVES)]
    targets = folder.facts.targets
    if len(targets) == 1:
        return curves
    best = np.maximum.accumulate(folder.record()["assessments"].max(axis=1))
    return curves.join(pd.DataFrame(best, columns=[TARGET_PREFIX + name for name in targets]))


def _quartiles(out: Path, runs: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """For each measure, its spread over one condition's runs at up to 200 generations."""
    picks = np.unique(np.linspace(0, runs["generations"].max() - 1, _CURVE_POINTS).astype(int))
    each = []
    for run in runs.itertuples():
        curves = _curves_of(RunFolder(out / run.folder), run.qd_offset)
        # A run that stopped early keeps its totals, but has no population to be uniform.
        picked = curves.iloc[np.minimum(picks, len(curves) - 1)].set_axis(picks).astype(float)
        picked.loc[picks >= len(curves), "uniformity"] = np.nan
        each.append(picked)
    for measure, values in pd.concat(each).items():
        by_generation = values.groupby(level=0)
        yield pd.DataFrame(
            {
                "measure": measure,
                "generation": picks + 1,
                "evaluations": (picks + 1) * int(runs["population"].iloc[0]),
                "runs": by_generation.count(),
                "mean": by_generation.mean(),
                "low": by_generation.quantile(0.25),
                "median": by_generation.median(),
                "high": by_generation.quantile(0.75),
            }
        )


def _pooled_maps(out: Path, runs: pd.DataFrame) -> dict[str, np.ndarray] | None:
    """None if the ranges depend on the seed."""
    each = (RunFolder(out / folder).maps() for folder in runs["folder"])
    pooled = next(each)
    for maps in each:
        if not np.array_equal(maps["ranges"], pooled["ranges"]):
            return None
        pooled["best"] = metrics.pooled_map([pooled["best"], maps["best"]])
        pooled["visits"] = pooled["visits"] + maps["visits"]
    return pooled


def _best_maps(out: Path, runs: pd.DataFrame) -> Iterator[tuple[Any, str, Pool, np.ndarray]]:
    """For each run and each of `MAP_MEASURES`: the pool that it is judged against, and its map."""
    for index, run in runs[runs["coverage"].notna()].iterrows():
        folder = RunFolder(out / run["folder"])
        best = folder.maps()["best"]
        # With a `seed_arg`, each seed has a world of its own.
        world = json.dumps(folder.settings.env_args, sort_keys=True)
        for name in MAP_MEASURES:
            yield index, name, (world, *run[list(MEASURES[name].needs)]), best


def _illumination(out: Path, runs: pd.DataFrame) -> pd.DataFrame:
    """Eq. 5.7 to 5.9. The maps are read twice, so that only the pools stay in memory."""
    pools: dict[Pool, np.ndarray] = {}
    below_zero = set()
    for _, _, key, best in _best_maps(out, runs):
        pools[key] = metrics.pooled_map([pools.get(key, best), best])
        if (best < 0).any():
            below_zero.add(key[1:])
    scores = pd.DataFrame(np.nan, runs.index, list(MAP_MEASURES))
    for index, name, key, best in _best_maps(out, runs):
        # Eq. 5.7 and 5.8 are ratios of objectives, which mean nothing below zero.
        has_meaning = name == "map_coverage" or key[1:] not in below_zero
        if has_meaning and np.isfinite(pools[key]).any():
            scores.at[index, name] = MAP_MEASURES[name](best, pools[key])
    return scores
