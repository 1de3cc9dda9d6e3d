"""Illuminate a stock Gymnasium environment with SHINE, over worker processes."""

import matplotlib.pyplot as plt
import numpy as np
from ribs.schedulers import Scheduler

from shine_envs import Descriptor
from shine_qd import Evaluator, NeatEmitter, ShineArchive, shine_archive_plot


def place_and_sway(trajectory):
    """Where the cart ends, and how much the pole swings."""
    observations = np.array(trajectory.observations)
    return observations[-1, 0], observations[:, 2].std()


descriptor = Descriptor(place_and_sway, ranges=[(-2.5, 2.5), (0, 0.15)])
evaluator = Evaluator("CartPole-v1", descriptor=descriptor, workers=2)
archive = ShineArchive(
    solution_dim=(),
    solution_dtype=object,
    ranges=evaluator.ranges,
    alpha=5,
    beta=10,
    sorting="objective",
    seed=0,
)
scheduler = Scheduler(archive, [NeatEmitter(archive, evaluator.neat_config, batch_size=60, seed=0)])
for generation in range(20):
    result = evaluator(scheduler.ask(), seed=generation)
    scheduler.tell(result.objective, result.measures)

shine_archive_plot(archive, cbar_kwargs={"label": "steps balanced"})
plt.gca().set(xlabel="final position", ylabel="sway")
plt.savefig("cartpole.png")
print(f"Best objective: {archive.best_elite['objective']:.0f}, in {archive.cells} cells")
