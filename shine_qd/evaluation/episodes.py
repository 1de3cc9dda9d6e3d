"""What every way of playing takes and gives."""

import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from shine_qd.networks.compiled import Networks

# The fields of a recording. Each key of the info is one too, behind this prefix.
OBSERVATIONS, ACTIONS, REWARDS, INFO = "observations", "actions", "rewards", "info "


class Episodes(NamedTuple):
    """Episodes to play."""

    networks: Networks
    owners: np.ndarray  # The network that plays each.
    seeds: np.ndarray

    def part(self, which: np.ndarray | slice) -> Episodes:
        return Episodes(self.networks, self.owners[which].copy(), self.seeds[which].copy())


class Played(NamedTuple):
    """How some episodes in a domain went."""

    states: np.ndarray  # (episodes, columns): the last ones
    steps: np.ndarray  # (episodes,)
    # Each recorded field, as (episodes, frames, ...). Frame i has what step i gave, and frame 0
    # what the reset did. Frames after an episode's end hold nothing of use.
    fields: Mapping[str, np.ndarray]
    skipped: int = 0  # Those of the steps that needed no simulating.


class AbandonedError(Exception):
    """The thread that wanted the result has been interrupted, or has failed."""


def check_wanted(abandoned: threading.Event | None) -> None:
    if abandoned is not None and abandoned.is_set():
        raise AbandonedError
