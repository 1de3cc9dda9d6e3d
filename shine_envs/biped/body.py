"""The biped of Lehman and Stanley (2011), as a MuJoCo model. It faces +x, with +y to its left."""

import functools
from typing import Any

import gymnasium as gym

try:
    import mujoco
    from mujoco.batch import Batch, SimulationError
except ImportError as error:
    raise gym.error.DependencyNotInstalled(
        'The biped needs MuJoCo: pip install "mujoco>=4.2", or install shine-qd with [biped].'
    ) from error

__all__ = ["Batch", "SimulationError", "mujoco"]

TIME_STEP = 0.01
STEPS = 1500
FOOT_RADIUS = 1 / 6
FALLEN_HEIGHT = 0.525
# In radians. The actions come in this order, each as left and then right.
JOINT_RANGES = {"knee": (-1.4, 0.0), "roll": (-0.8, 0.8), "pitch": (-1.3, 1.6)}
_SIDES = {"left": 1, "right": -1}

# A motor seeks the angular velocity 9 x error, with at most 5 N m. ODE solves for that torque
# exactly; here it is _GAIN x the shortfall, which the rotor's inertia keeps stable at this step.
_GAIN, _ARMATURE = 6.0, 0.05


def _joint(side: str, name: str, axis: str) -> str:
    low, high = JOINT_RANGES[name]
    return (
        f'<joint name="{side}_{name}" axis="{axis}" range="{low} {high}" armature="{_ARMATURE}"/>'
    )


def _leg(side: str, sign: int) -> str:
    limb = f'<geom type="cylinder" fromto="0 0 0 0 0 {-1 / 3}" size="{1 / 15}" mass="0.5"/>'
    return f"""
    <body name="{side}_thigh" pos="0 {0.2 * sign} 0">
      {_joint(side, "roll", f"{sign} 0 0")} {_joint(side, "pitch", "0 -1 0")} {limb}
      <body name="{side}_shank" pos="0 0 {-1 / 3}">
        {_joint(side, "knee", "0 -1 0")} {limb}
        <geom name="{side}_foot" pos="0 0 -0.5" size="{FOOT_RADIUS}" mass="0.1" contype="1"/>
        <site name="{side}_foot" pos="0 0 -0.5"/>
      </body>
    </body>"""


@functools.cache
def model() -> Any:
    motors = "".join(
        f'<position joint="{side}_{name}" kp="{9 * _GAIN}" kv="{_GAIN}" forcerange="-5 5"/>'
        for name in JOINT_RANGES
        for side in _SIDES
    )
    return mujoco.MjModel.from_xml_string(f"""
    <mujoco>
      <compiler angle="radian"/>
      <option timestep="{TIME_STEP}" gravity="0 0 -9.8" integrator="implicitfast">
        <flag autoreset="disable"/>
      </option>
      <size memory="256K"/>
      <default><geom contype="0" conaffinity="0" friction="3"/></default>
      <worldbody>
        <geom type="plane" size="0 0 1" conaffinity="1"/>
        <body name="torso" pos="0 0 1">
          <freejoint/>
          <geom type="cylinder" fromto="0 {-1 / 6} 0 0 {1 / 6} 0" size="0.1" mass="1"/>
          {"".join(_leg(side, sign) for side, sign in _SIDES.items())}
        </body>
      </worldbody>
      <actuator>{motors}</actuator>
    </mujoco>""")
