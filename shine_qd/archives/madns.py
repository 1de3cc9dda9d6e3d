"""Multiple assessment directed novelty search: Smith (2017), section 4.3."""

from typing import Any

import numpy as np

from shine_envs.checks import whole_number
from shine_qd.archives.base import member
from shine_qd.archives.novelty import NoveltyArchive
from shine_qd.archives.store import Batch


class MadnsArchive(NoveltyArchive):
    """A `NoveltyArchive` whose `novelty` is Eq. 4.5 or, with a `criterion`, Eq. 4.6.

    Each `add` or `tell` needs `assessments`, of shape (batch, assessment_dim).

    Attributes:
        champions: For each assessment, the best solution so far with its data.
    """

    def __init__(self, *, assessment_dim: int, extra_fields: Any = None, **options: Any) -> None:
        self.assessment_dim = whole_number("assessment_dim", assessment_dim, 1)
        fields = {"assessments": ((assessment_dim,), np.float64), **(extra_fields or {})}
        super().__init__(extra_fields=fields, **options)

    def clear(self) -> None:
        super().clear()
        self.champions: list[dict[str, Any]] = []
        self._records = np.full(self.assessment_dim, -np.inf)

    def _reward(
        self, population: Batch, novelty: np.ndarray, constrained: np.ndarray
    ) -> np.ndarray:
        assessments = population["assessments"]
        in_q = (assessments == assessments.max(axis=0, initial=-np.inf)).any(axis=1)
        return np.where(in_q, novelty.max(initial=0), constrained)

    def _add(self, batch: Batch) -> Batch:
        info = super()._add(batch)
        best = batch["assessments"].max(axis=0, initial=-np.inf)
        for column in np.flatnonzero(best > self._records):
            champion = member(batch, int(batch["assessments"][:, column].argmax()))
            self.champions[column : column + 1] = [champion]
        self._records = np.maximum(best, self._records)
        return info
