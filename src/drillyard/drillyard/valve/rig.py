"""The physics: a youBot, its gripper pointing down, holds the free-turning knob of a valve's handle."""

import cmath

import mujoco
import numpy as np

from drillyard.arm import Arm, load_arm
from drillyard.arm.geometry.frames import ORIGIN
from drillyard.arm.model import REACHED
from drillyard.core.errors import InputError
from drillyard.valve.grid import circle
from drillyard.valve.settings import ValveSettings
from drillyard.valve.task import ARM

TIMESTEP = 0.005  # s
TICK = 0.05  # s; the physics runs this long between looks at it
STEPS_IN_TICK = round(TICK / TIMESTEP)
SAVED_STATE = mujoco.mjtState.mjSTATE_INTEGRATION

# The youBot's joints. The valve's hinge comes after them in MuJoCo's arrays.
TURRET = 0
PITCHING = slice(1, 4)  # their sum is the gripper's tilt
WRIST = 3
ROLL = 4
HINGE = 5
# The servos, in the order in which `_model` adds them.
BEARING_SERVO, DISTANCE_SERVO, TILT_SERVO, ROLL_SERVO = range(4)

CIRCLE_SAMPLES = 181
POSTURE_TRIES = 16
LIMIT_MARGIN = 0.05  # rad
SPEED_MARGIN = 1.25
PULL = 20.0  # N, at a stroke's distance from the target
LEAST_STROKE_TICKS = 8
RESPONSE = 0.4  # the time constant of the damping, as a share of a stroke's time
WRIST_SHARE = 0.93  # the wrist is the weakest joint and would fold, so a pull uses at most this share of it


def joints_round(arm: Arm, valve: ValveSettings) -> np.ndarray:
    """Joints (samples, 5) that carry the gripper round the handle's whole circle, from the +x side."""
    points = circle(valve, np.linspace(0, 2 * np.pi, CIRCLE_SAMPLES))
    is_in_range = np.linalg.norm(valve.center) < arm.reach
    postures = arm.postures(points[0], match="axis", tries=POSTURE_TRIES) if is_in_range else ()
    for posture in postures:
        joints, misses = arm.follow(points, posture, match="axis")
        room = np.minimum(joints - arm.lower, arm.upper - joints)[:, :ROLL]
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
    """A spring and damper pull the gripper towards a target in the valve's plane, within the torque limits.

    `gripper` (x, y), `joints`, `speeds` and `torques` are views of MuJoCo's own arrays.
    """

    def __init__(self, valve: ValveSettings, stroke: float) -> None:
        """`stroke` is the usual length of a pull, in metres."""
        self.arm = load_arm(ARM)
        joints = joints_round(self.arm, valve)
        self._start = joints[0]
        # Slow enough that an unhindered pull keeps within the speed limits anywhere on the circle.
        quickest_lap = (np.abs(np.diff(joints, axis=0)) / self.arm.max_speed).max() * len(joints)
        seconds = quickest_lap * stroke / (2 * np.pi * valve.radius) / RESPONSE * SPEED_MARGIN
        self.stroke_ticks = max(round(seconds / TICK), LEAST_STROKE_TICKS)
        self.model = _model(self.arm, valve, PULL / stroke, RESPONSE * self.stroke_ticks * TICK)
        self.data = mujoco.MjData(self.model)
        self.gripper = self.data.site(self.arm.tool_site).xpos[:2]
        self.joints = self.data.qpos[:HINGE]
        self.speeds = self.data.qvel[:HINGE]
        self.torques = self.data.qfrc_actuator[:HINGE]
        turret = self.data.site("turret")
        self._turret = turret.xpos[:2]
        self._heading = turret.xmat.reshape(3, 3)[:2, 0]  # the turret's x axis
        self._wrist = self.data.site("wrist").xpos[:2]
        self.reset()

    @property
    def angle(self) -> float:
        """The hinge's angle in radians, counter-clockwise from +x, with whole turns counted."""
        return float(self.data.qpos[HINGE])

    def reset(self) -> None:
        mujoco.mj_resetData(self.model, self.data)
        self.joints[:] = self._start
        self.data.ctrl[TILT_SERVO] = self._start[PITCHING].sum()
        self.data.ctrl[ROLL_SERVO] = self._start[ROLL]
        mujoco.mj_kinematics(self.model, self.data)
        self.aim(self.gripper)

    def aim(self, target: np.ndarray) -> None:
        """Pull towards `target` (x, y): the turret gives its bearing, and the other joints its distance."""
        heading = self._heading.copy()
        to_gripper = self.gripper - self._turret
        ratio = complex(*(target - self._turret)) / complex(*to_gripper)
        outward = to_gripper @ heading * (abs(ratio) - 1)
        self.data.ctrl[BEARING_SERVO] = self.joints[TURRET] - cmath.phase(ratio)
        self.data.ctrl[DISTANCE_SERVO] = (self._wrist - self._turret) @ heading + outward

    def tick(self) -> None:
        mujoco.mj_step(self.model, self.data, STEPS_IN_TICK)
        mujoco.mj_kinematics(self.model, self.data)

    def snapshot(self) -> np.ndarray:
        state = np.empty(mujoco.mj_stateSize(self.model, SAVED_STATE))
        mujoco.mj_getState(self.model, self.data, state, SAVED_STATE)
        return state

    def restore(self, state: np.ndarray) -> None:
        mujoco.mj_setState(self.model, self.data, state, SAVED_STATE)
        mujoco.mj_kinematics(self.model, self.data)


def _model(arm: Arm, valve: ValveSettings, stiffness: float, response: float) -> mujoco.MjModel:
    """`stiffness` is the pull's in N/m, and `response` its time constant in seconds."""
    spec = arm.spec()
    spec.option.timestep = TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.noslip_iterations = 5  # without them the hinge creeps under any torque, however small
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT.value
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    for joint in spec.joints:
        joint.actgravcomp = True  # the motors bear the arm's weight, out of their limited torque
    _add_valve(spec, valve, arm.tool_site)

    origins = arm.frames(np.zeros(arm.dof))[..., ORIGIN]  # the base's, each link's and the tip's
    bearing_stiffness = stiffness * np.sum((valve.center - origins[TURRET + 1])[:2] ** 2)
    _add_servo(
        spec,
        arm.joint_names[TURRET],
        mujoco.mjtTrn.mjTRN_JOINT,
        bearing_stiffness,
        bearing_stiffness * response,
    )

    spec.body("arm_link_1").add_site(name="turret")
    spec.body("arm_link_4").add_site(name="wrist")
    wrist_torque = arm.max_torque[WRIST]
    most_force = WRIST_SHARE * wrist_torque / np.linalg.norm(origins[-1] - origins[WRIST + 1])
    distance = _add_servo(spec, "wrist", mujoco.mjtTrn.mjTRN_SITE, stiffness, stiffness * response)
    distance.refsite = "turret"
    distance.forcerange = [-most_force, most_force]

    tendon = spec.add_tendon(name="tilt")
    for name in arm.joint_names[PITCHING]:
        tendon.wrap_joint(name, 1)
    tilt = _add_servo(spec, "tilt", mujoco.mjtTrn.mjTRN_TENDON, stiffness=150, damping=60)
    tilt.forcerange = [-wrist_torque, wrist_torque]

    _add_servo(spec, arm.joint_names[ROLL], mujoco.mjtTrn.mjTRN_JOINT, stiffness=5, damping=0.5)
    return spec.compile()


def _add_valve(spec: mujoco.MjSpec, valve: ValveSettings, tool_site: str) -> None:
    wheel = spec.worldbody.add_body(name="valve", pos=valve.center)
    wheel.add_joint(name="valve", axis=[0, 0, 1], frictionloss=valve.friction, armature=0.002)
    wheel.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, size=[valve.radius, 0.005, 0], mass=0.3)
    wheel.add_site(name="knob", pos=[valve.radius, 0, 0])
    grip = spec.add_equality(type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_SITE)
    grip.name1 = tool_site
    grip.name2 = "knob"
    grip.solref = [2 * TIMESTEP, 1]  # as stiff as MuJoCo allows, and critically damped


def _add_servo(
    spec: mujoco.MjSpec, target: str, transmission: mujoco.mjtTrn, stiffness: float, damping: float
) -> mujoco.MjsActuator:
    """A position servo on the joint, site or tendon of that name."""
    servo = spec.add_actuator(target=target, trntype=transmission, biastype=mujoco.mjtBias.mjBIAS_AFFINE)
    servo.gainprm[0] = stiffness
    servo.biasprm[1:3] = [-stiffness, -damping]
    return servo
