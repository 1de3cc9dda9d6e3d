"""Does a default run's champion pass Gymnasium's `reward_threshold` on 100 unseen seeds?

    python scripts/benchmarks/noisy_control.py [ENV ...] [--seeds 0 1 2 3 4] [--no-stop]

Each run stops once it is confirmed as solved, or after 24,000 episodes of search, which leaves room
within 30,000 for confirmation. The champion then plays in a plain Gymnasium loop, on seeds that no
run uses. LunarLander needs `gymnasium[box2d]`.
"""

import argparse
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np

from shine_qd import Evaluator, run
from shine_qd.algorithms import ALGORITHMS, default_algorithm, default_population

ENVS = ["CartPole-v1", "Acrobot-v1", "MountainCarContinuous-v0", "LunarLander-v3"]
SEARCH_EPISODES = 24_000
TEST_SEEDS = range(10**12, 10**12 + 100)


def mean_return(evaluator: Evaluator, solution: object) -> float:
    returns = []
    with gym.make(evaluator.name) as env:
        for seed in TEST_SEEDS:
            policy, total, is_over = evaluator.policy(solution), 0.0, False
            observation, _ = env.reset(seed=seed)
            while not is_over:
                observation, reward, terminated, truncated, _ = env.step(policy(observation))
                total, is_over = total + float(reward), terminated or truncated
            returns.append(total)
    return float(np.mean(returns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("envs", nargs="*", default=ENVS)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--algorithm", choices=ALGORITHMS)
    parser.add_argument("--no-stop", action="store_true", help="use the whole budget")
    options = parser.parse_args()

    print("| Environment | Seed | Episodes, all told | Unseen mean | Threshold | Passes |")
    print("|---|---|---|---|---|---|")
    for env_id in options.envs:
        evaluator = Evaluator(env_id)
        algorithm = ALGORITHMS[options.algorithm or default_algorithm(evaluator, {})[0]]
        for seed in options.seeds:
            with tempfile.TemporaryDirectory() as parent:
                folder = run(
                    env_id,
                    algorithm,
                    out=Path(parent, "run"),
                    seed=seed,
                    generations=SEARCH_EPISODES // default_population(evaluator, algorithm),
                    stop_when_solved=not options.no_stop,
                    threads=1,
                )
                summary, champion = folder.summary(), folder.champions()["solution"][0]
            kinds = ("episodes", "confirmation_episodes", "reevaluation_episodes")
            episodes = sum(summary.get(kind) or 0 for kind in kinds)
            score, goal = mean_return(evaluator, champion), evaluator.goal
            verdict = "yes" if score >= goal else "no"
            row = f"| {env_id} | {seed} | {episodes:,} | {score:.1f} | {goal:g} | {verdict} |"
            print(row, flush=True)


if __name__ == "__main__":
    main()
