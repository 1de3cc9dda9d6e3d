"""Draws the biped from above and to one side, with a camera that follows it."""

from typing import Any

import numpy as np

from shine_envs.biped import body
from shine_envs.drawing import BLUE, GREEN, GREY, INK, ORANGE, SKY, Canvas, Painter, faded

SIZE, SCALE = np.array([720, 480]), 190
_AZIMUTH, _ELEVATION = 0.55, 0.35
_RIGHT = np.array([np.cos(_AZIMUTH), np.sin(_AZIMUTH), 0])
_AWAY = np.array([-np.sin(_AZIMUTH), np.cos(_AZIMUTH), 0])
_DOWN = -np.sin(_ELEVATION) * _AWAY - [0, 0, np.cos(_ELEVATION)]


def _seen(points: Any) -> np.ndarray:
    """Points in space, or on the ground, in the plane of the picture."""
    points = np.asarray(points, float)
    return points @ np.array([_RIGHT, _DOWN]).T[: points.shape[-1]]


class BipedPainter(Painter):
    def draw(self) -> Canvas:
        model, here = body.model(), np.array(self.trail[-1])
        pose = body.mujoco.MjData(model)
        pose.qpos = self.agents.walk.qpos[self.index]
        body.mujoco.mj_kinematics(model, pose)
        canvas = Canvas(tuple(SIZE), _seen(here) - SIZE * (0.5, 0.7) / SCALE, SCALE)

        for metre in range(-7, 8):
            for ends in ([(metre, -7), (metre, 7)], [(-7, metre), (7, metre)]):
                canvas.line(_seen(here.round() + ends), GREY)
        ring = np.exp(2j * np.pi * np.linspace(0, 1, 24)).view(float).reshape(-1, 2)
        for foot in pose.site_xpos:
            canvas.polygon(_seen(foot[:2] + body.FOOT_RADIUS * ring), GREY)
        canvas.line(_seen([*self.trail[-600::10], here, here]), faded(GREEN, 0.7), 2)

        legs = [("left", BLUE, 0), ("right", ORANGE, 1)]
        legs.sort(key=lambda leg: -pose.body(f"{leg[0]}_thigh").xpos @ _AWAY)
        hips = _seen([pose.body(f"{side}_thigh").xpos for side, _, _ in legs])
        for side, colour, foot in legs:
            joints = [pose.body(f"{side}_{part}").xpos for part in ("thigh", "shank")]
            canvas.line(_seen([*joints, pose.site_xpos[foot]]), colour, 25)
            touches = self.agents.observations[self.index, foot]
            canvas.disc(
                _seen(pose.site_xpos[foot]), body.FOOT_RADIUS, faded(colour, 0.45 + 0.55 * touches)
            )
            canvas.disc(_seen(joints[1]), 0.025, SKY if colour == BLUE else GREY)
            if side == legs[0][0]:
                canvas.line(hips, INK, 37)

        seconds = self.agents.walk.steps[self.index] * body.TIME_STEP
        words = f"{seconds:.1f} s      {np.hypot(*here):.2f} m      squares are 1 m"
        canvas.text(words, canvas.origin + SIZE * (0.5, 0.05) / SCALE)
        return canvas
