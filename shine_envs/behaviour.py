"""The words in which an episode is summed up: descriptors, objectives and outcomes."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, NamedTuple, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from shine_envs.checks import bounds, look_up
from shine_envs.trajectory import Trajectory


class Outcome(NamedTuple):
    """How a batch of n solutions fared.

    Attributes:
        objective: (n,), of which more is better.
        measures: (n, measures).
        assessments: (n, targets): one score for each exit or gate.
        solved: (n, targets), bool.
    """

    objective: np.ndarray
    measures: np.ndarray
    assessments: np.ndarray
    solved: np.ndarray


class Scores(NamedTuple):
    """A domain's own verdict on n episodes: an `Outcome` without the measures."""

    objective: np.ndarray
    assessments: np.ndarray
    solved: np.ndarray

    @classmethod
    def of_totals(cls, totals: np.ndarray, goal: float | None) -> Scores:
        """Scores with one target, which is solved where the total reaches `goal`."""
        column = np.array(totals, float)[:, None]
        return cls(column[:, 0].copy(), column, column >= (np.inf if goal is None else goal))


@dataclass(frozen=True)
class Descriptor:
    """A way to sum up a behaviour in a few numbers, the measures.

    Attributes:
        function: Gives the measures, from what `of` names.
        ranges: A (low, high) pair for each measure, if they are known.
        metric: The distance between two behaviours.
        labels: What plots call the measures.
        of: What the function takes. "trajectory": one `Trajectory`, for (measures,). "states":
            a domain's (n, columns) last states, for (n, measures). "networks": a batch of
            compiled networks and the seed, for (n, measures).
        averaged: Whether the measures of several episodes are averaged. If not, or under the
            Hamming metric, they come from the first episode.
        path: The measures at every step: the key of an info, or a function from a `Trajectory`
            to (steps + 1, measures). `shine-paths` breeds from them.
        assess: The (n, targets) assessments of (n, measures), if the measures decide them.
        is_place: Whether the measures are a position in the domain's backdrop.
        name: The name by which it was looked up, if it was.

    Raises:
        ValueError: If a range is empty or not finite, or a name is unknown.
    """

    function: Callable[..., ArrayLike] | None = None
    ranges: Sequence[tuple[float, float]] | None = None
    metric: Literal["euclidean", "hamming"] = "euclidean"
    labels: Sequence[str] = ()
    _: KW_ONLY
    of: Literal["trajectory", "states", "networks"] = "trajectory"
    averaged: bool = True
    path: str | Callable[[Trajectory], ArrayLike] | None = None
    assess: Callable[[np.ndarray], np.ndarray] | None = None
    is_place: bool = False
    name: str | None = None

    def __post_init__(self) -> None:
        look_up("metric", self.metric, dict.fromkeys(["euclidean", "hamming"]))
        look_up("kind of descriptor", self.of, dict.fromkeys(["trajectory", "states", "networks"]))
        if self.ranges is not None:
            object.__setattr__(self, "ranges", [tuple(r) for r in bounds(self.ranges).tolist()])


type Objective = Callable[[Trajectory], SupportsFloat]
type ObjectiveLike = str | Objective | None
type DescriptorLike = str | Descriptor | Callable[[Trajectory], Any] | None
