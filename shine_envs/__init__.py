"""Gymnasium environments for quality diversity. Importing the package registers them."""

from shine_envs.behaviour import BehaviourDescriptor, Descriptor, Outcome, Trajectory
from shine_envs.maze.files import read_maze
from shine_envs.maze.geometry import Maze
from shine_envs.registry import ENVIRONMENTS, register_environments

__all__ = [
    "ENVIRONMENTS",
    "BehaviourDescriptor",
    "Descriptor",
    "Maze",
    "Outcome",
    "Trajectory",
    "read_maze",
]

register_environments()
