"""Copies the small tables and the main figures of finished studies into docs/results.

python scripts/keep_results.py STUDY_FOLDER ...
"""

import shutil
import sys
from pathlib import Path

import pandas as pd
from PIL import Image

from shine_qd.studies.measures import MEASURES

RESULTS = Path(__file__).parents[1] / "docs" / "results"
SOLVING = [name for name, measure in MEASURES.items() if measure.table == "Solving"]
RUN_COLUMNS = ["env_label", "label", "seed", "budget", "solved_at", "targets_found"]
MOST_TESTS = 400
MOST_ENVIRONMENTS = 4  # With more, no curves are kept.


def keep_tables(study: Path, kept: Path, runs: pd.DataFrame) -> None:
    """Final values say nothing if runs stopped at their solutions."""
    stopped_early = (runs["generations"] < runs["budget"]).any()
    columns = RUN_COLUMNS if stopped_early else [*RUN_COLUMNS, "best_objective", "coverage"]
    runs[columns].to_csv(kept / "runs.csv", index=False, float_format="%.6g")
    for name in ("summary.csv", "tests.csv"):
        table = pd.read_csv(study / name)
        table = table[table["measure"].isin(SOLVING)] if stopped_early else table
        if name == "summary.csv" or 0 < len(table) <= MOST_TESTS:
            table.to_csv(kept / name, index=False, float_format="%.4g")


def keep_figures(study: Path, kept: Path, runs: pd.DataFrame) -> None:
    patterns = ["*-curves"] if runs["env_label"].nunique() <= MOST_ENVIRONMENTS else []
    if runs["env"].eq("ShineLogicGates-v0").all():
        patterns.append("*-targets")
    for pattern in patterns:
        for figure in study.glob(f"figures/{pattern}.png"):
            Image.open(figure).convert("RGB").quantize(64).save(kept / figure.name, optimize=True)


for study in map(Path, sys.argv[1:]):
    kept, runs = RESULTS / study.resolve().name, pd.read_csv(study / "runs.csv")
    shutil.rmtree(kept, ignore_errors=True)
    kept.mkdir(parents=True)
    keep_tables(study, kept, runs)
    keep_figures(study, kept, runs)
