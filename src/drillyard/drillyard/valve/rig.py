"""The physics: a youBot, its gripper pointing down, holds the free-turning knob of a valve's handle."""

import cmath

import mujoco
import numpy as np

from drillyard.arm import Arm, load_arm
from drillyard.arm.model import REACHED
from drillyard.core.errors import InputError
from drillyard.valve.grid import circle
from drillyard.valve.settings import ValveSettings

TIMESTEP = 0.005  # s
TICK = 0.05  # s; the physics runs this long between looks at it.
LIMIT_MARGIN = 0.05  # rad
SPEED_MARGIN = 1.25
_TICK_STEPS = round(TICK / TIMESTEP)
_STATE = mujoco.mjtState.mjSTATE_INTEGRATION
PULL = 20.0  # N, at a stroke's distance from the target.
LEAST_STROKE_TICKS = 8
RESPONSE = 0.4  # The time constant of the damping, as a share of a stroke's time.
# The wrist is the weakest joint, and would fold. A pull to or from the base uses at most this share of it.
WRIST_SHARE = 0.93


def joints_round(arm: Arm, valve: ValveSettings) -> np.ndarray:
    """Joints (samples, 5) that carry the gripper round the handle's whole circle, from the +x side."""
    points = circle(valve, np.linspace(0, 2 * np.pi, 181))
    within_range = np.linalg.norm(valve.center) < arm.reach
    for posture in arm.postures(points[0], match="axis", tries=16) if within_range else ():
        joints, misses = arm.follow(points, posture, match="axis")
        room = np.minimum(joints - arm.lower, arm.upper - joints)[:, :4]
        if (
            misses.max() < REACHED
            and room.min() > LIMIT_MARGIN
            and arm.clearance(joints, table=None).itself.min() > 0
        ):
            return joints
    raise InputError(
        f"the valve is out of reach: with its gripper pointing down, the youBot cannot follow a circle of "
        f"radius {valve.radius:g} m round {list(valve.center)}"
    )


class Rig:
    """A spring and damper pull the gripper towards a target in the valve's plane, within the torque limits."""

    def __init__(self, valve: ValveSettings, stroke: float) -> None:
        self.arm = load_arm("youbot")
        joints = joints_round(self.arm, valve)
        self._start = joints[0]
        # Slow enough that an unhindered pull keeps within the speed limits anywhere on the circle.
        limit_seconds = (np.abs(np.diff(joints, axis=0)) / self.arm.max_speed).max() * len(joints)
        seconds = limit_seconds * stroke / (2 * np.pi * valve.radius) / RESPONSE * SPEED_MARGIN
        self.stroke_ticks = max(round(seconds / TICK), LEAST_STROKE_TICKS)
        self.model = _model(self.arm, valve, PULL / stroke, RESPONSE * self.stroke_ticks * TICK)
        self.data = mujoco.MjData(self.model)
        self.gripper = self.data.site(self.arm.tool_site).xpos[:2]
        self.joints, self.speeds = self.data.qpos[:5], self.data.qvel[:5]
        self.torques = self.data.qfrc_actuator[:5]
        self._turret = self.data.site("turret")
        self._wrist = self.data.site("wrist").xpos[:2]
        self.reset()

    @property
    def angle(self) -> float:
        """The hinge's angle in radians, counter-clockwise from +x, with whole turns counted."""
        return float(self.data.qpos[5])

    def reset(self) -> None:
        mujoco.mj_resetData(self.model, self.data)
        self.joints[:] = self._start
        self.data.ctrl[2:] = self._start[1:4].sum(), self._start[4]
        mujoco.mj_kinematics(self.model, self.data)
        self.aim(self.gripper)

    def aim(self, target: np.ndarray) -> None:
        """Pull towards `target` (x, y): joint 1 gives its bearing, and the others its distance."""
        axis, heading = self._turret.xpos[:2], self._turret.xmat[[0, 3]]
        ratio = complex(*(target - axis)) / complex(*(self.gripper - axis))
        outward = (self.gripper - axis) @ heading * (abs(ratio) - 1)
        self.data.ctrl[:2] = self.joints[0] - cmath.phase(ratio), (self._wrist - axis) @ heading + outward

    def tick(self) -> None:
        mujoco.mj_step(self.model, self.data, _TICK_STEPS)
        mujoco.mj_kinematics(self.model, self.data)

    def snapshot(self) -> np.ndarray:
        state = np.empty(mujoco.mj_stateSize(self.model, _STATE))
        mujoco.mj_getState(self.model, self.data, state, _STATE)
        return state

    def restore(self, state: np.ndarray) -> None:
        mujoco.mj_setState(self.model, self.data, state, _STATE)
        mujoco.mj_kinematics(self.model, self.data)


def _model(arm: Arm, valve: ValveSettings, stiffness: float, response: float) -> mujoco.MjModel:
    spec = arm.spec()
    spec.option.timestep, spec.option.integrator = TIMESTEP, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.noslip_iterations = 5  # Without them the hinge creeps under any torque, however small.
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT.value
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    for joint in spec.joints:
        joint.actgravcomp = True  # The motors bear the arm's weight, out of their limited torque.

    wheel = spec.worldbody.add_body(name="valve", pos=valve.center)
    wheel.add_joint(name="valve", axis=[0, 0, 1], frictionloss=valve.friction, armature=0.002)
    wheel.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, size=[valve.radius, 0.005, 0], mass=0.3)
    wheel.add_site(name="knob", pos=[valve.radius, 0, 0])
    grip = spec.add_equality(type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_SITE)
    grip.name1, grip.name2, grip.solref = arm.tool_site, "knob", [2 * TIMESTEP, 1]

    def servo(target: str, kind: mujoco.mjtTrn, gain: float, damping: float) -> mujoco.MjsActuator:
        actuator = spec.add_actuator(target=target, trntype=kind, biastype=mujoco.mjtBias.mjBIAS_AFFINE)
        actuator.gainprm[0], actuator.biasprm[1:3] = gain, [-gain, -damping]
        return actuator

    frames = arm.frames(np.zeros(arm.dof))[..., 3]
    turning = stiffness * np.sum((valve.center - frames[1])[:2] ** 2)
    servo(arm.joint_names[0], mujoco.mjtTrn.mjTRN_JOINT, turning, turning * response)
    spec.body("arm_link_1").add_site(name="turret")
    spec.body("arm_link_4").add_site(name="wrist")
    reach = servo("wrist", mujoco.mjtTrn.mjTRN_SITE, stiffness, stiffness * response)
    most = WRIST_SHARE * arm.max_torque[3] / np.linalg.norm(frames[-1] - frames[4])
    reach.refsite, reach.forcerange = "turret", [-most, most]
    tilt = spec.add_tendon(name="tilt")
    for name in arm.joint_names[1:4]:
        tilt.wrap_joint(name, 1)
    servo("tilt", mujoco.mjtTrn.mjTRN_TENDON, 150, 60).forcerange = [-arm.max_torque[3], arm.max_torque[3]]
    servo(arm.joint_names[4], mujoco.mjtTrn.mjTRN_JOINT, 5, 0.5)
    return spec.compile()
