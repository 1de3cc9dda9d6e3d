"""What a run keeps track of as it goes, and the files that it writes at its end."""

from typing import Any

import numpy as np

from shine_envs.behaviour import Outcome
from shine_qd.analysis.metrics import progress
from shine_qd.archives.shine import ShineArchive
from shine_qd.evaluation.evaluator import Evaluator
from shine_qd.experiments import folder as files
from shine_qd.experiments.folder import RunFolder
from shine_qd.experiments.record import replacing
from shine_qd.networks.genome import genes_of

# No generation has these seeds.
UNSEEN_SEEDS = range(2**26, 2**26 + 10)


class Champions:
    """The best solution so far by the objective, then by each assessment."""

    def __init__(self, targets: int) -> None:
        self.scores = np.full(1 + targets, -np.inf)
        self.found = np.zeros(targets, bool)
        self._rows: dict[int, dict[str, Any]] = {}

    def update(self, solutions: np.ndarray, outcome: Outcome, generation: int, seed: int) -> None:
        scores = np.column_stack([outcome.objective, outcome.assessments])
        self.found |= outcome.solved.any(axis=0)
        for column in np.flatnonzero(scores.max(axis=0) > self.scores).tolist():
            best = scores[:, column].argmax()
            self.scores[column] = scores[best, column]
            fields = {"solution": solutions, **outcome._asdict()}
            row = {name: values[best : best + 1].copy() for name, values in fields.items()}
            self._rows[column] = row | {"generation": [generation], "seed": [seed]}

    def data(self) -> dict[str, np.ndarray]:
        rows = [self._rows[column] for column in range(len(self.scores))]
        return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}


def _storable(data: dict[str, np.ndarray], evaluator: Evaluator) -> dict[str, np.ndarray]:
    arrays = {name: values for name, values in data.items() if values.dtype != object}
    if not len(data["solution"]):
        return arrays | {"solution": np.empty(0)}
    if "solution" not in arrays:
        _, layout = evaluator.genes(data["solution"][:1])
        arrays |= files.gene_arrays([genes_of(genome) for genome in data["solution"]], layout)
    return arrays


def write_results(
    folder: RunFolder, evaluator: Evaluator, archive: Any, champions: Champions, ranges: Any
) -> None:
    """The summary is written last, so a folder that has one has the rest."""
    run, path, record = folder.settings, folder.path, folder.record()
    curves, maps = progress(record, ranges)
    last = curves.iloc[-1].astype(object).where(curves.iloc[-1].notna(), None)
    solved = curves["generation"][curves["targets_found"] == len(evaluator.targets)]
    summary = {
        "env": run.env,
        "algorithm": run.algorithm,
        "seed": run.seed,
        "generations": len(record),
        "population": record["objective"].shape[1],
        "evaluations": record["objective"].size,
        "best_objective": last["best_objective"],
        "coverage": last["coverage"],
        "qd_score": last["qd_score"],
        "targets": len(evaluator.targets),
        "targets_found": int(last["targets_found"]),
        "solved_at": int(solved.iloc[0]) if len(solved) else None,
    }
    best = champions.data()
    if evaluator.is_noisy:
        scores = [evaluator(best["solution"][:1], seed).objective for seed in UNSEEN_SEEDS]
        summary["unseen_objective"] = float(np.mean(scores))

    nothing = {"solution": np.empty(0), "objective": np.empty(0)}
    held = _storable(nothing if archive is None else archive.data(), evaluator)
    if isinstance(archive, ShineArchive):
        held |= {f"leaf_{name}": values for name, values in archive.leaves().items()}
    (path / files.SUMMARY).unlink(missing_ok=True)
    files.write_arrays(path / files.ARCHIVE, held)
    files.write_arrays(path / files.CHAMPIONS, _storable(best, evaluator))
    files.write_arrays(
        path / files.MAPS, maps | {"labels": np.array(evaluator.descriptor.labels, str)}
    )
    with replacing(path / files.CURVES) as file:
        curves.to_csv(file, index=False)
    files.write_json(path / files.SUMMARY, summary)
