"""Arms that follow joint speeds: exactly, or through MuJoCo's dynamics."""

import mujoco
import numpy as np

from drillyard.arm import Arm
from drillyard.core.errors import JobError
from drillyard.reach.settings import ReachSettings
from drillyard.reach.task.episodes import is_clear

PHYSICS_STEP = 0.0025  # s
POSTURES = 300  # that are tried, to find the links that overlap by design
TABLE = "drillyard_table"


class EmbeddedArms:
    """Each joint moves at exactly the speed that it is given."""

    def __init__(self, arm: Arm, count: int, period: float) -> None:
        self.arm = arm
        self.period = period
        self.joints = np.tile(arm.home, (count, 1))
        self.speeds = np.zeros((count, arm.dof))
        self.touched = np.zeros(count, bool)  # the table or itself, since it was placed

    def place(self, arms: np.ndarray, joints: np.ndarray) -> None:
        """Put these arms at rest at (arms, n) `joints`."""
        self.joints[arms] = joints
        self.speeds[arms] = 0
        self.touched[arms] = False

    def advance(self, arms: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """The positions of these arms after one period at `speeds`."""
        joints = np.clip(self.joints[arms] + self.period * speeds, self.arm.lower, self.arm.upper)
        self.joints[arms] = joints
        self.speeds[arms] = speeds
        return joints


class MujocoArms(EmbeddedArms):
    """Velocity servos drive the links' inertia, within the model's torque limits, among real contacts."""

    def __init__(self, arm: Arm, count: int, period: float, servo_lag: float) -> None:
        super().__init__(arm, count, period)
        self.model = servo_model(arm, servo_lag)
        self._substeps = max(round(period / PHYSICS_STEP), 1)
        self.model.opt.timestep = period / self._substeps
        self._data = mujoco.MjData(self.model)
        self._positions, self._velocities = _addresses(self.model, arm)

    def advance(self, arms: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        model = self.model
        data = self._data
        for index, command in zip(arms, speeds, strict=True):
            mujoco.mj_resetData(model, data)
            data.qpos[self._positions] = self.joints[index]
            data.qvel[self._velocities] = self.speeds[index]
            data.ctrl = command
            for _ in range(self._substeps):
                mujoco.mj_step(model, data)
                if data.ncon:
                    self.touched[index] = True
            if data.warning.number.any():
                raise JobError(f"MuJoCo could not simulate {self.arm.name}; check its masses and inertias")
            self.joints[index] = data.qpos[self._positions]
            self.speeds[index] = data.qvel[self._velocities]
        return self.joints[arms]


def open_simulator(arm: Arm, settings: ReachSettings, count: int) -> EmbeddedArms:
    if settings.sim == "mujoco":
        return MujocoArms(arm, count, settings.period, settings.servo_lag)
    return EmbeddedArms(arm, count, settings.period)


def servo_model(arm: Arm, lag: float) -> mujoco.MjModel:
    """The arm on a table, with gravity compensated as its controller would, and a servo on each joint."""
    spec = arm.spec()
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.worldbody.add_geom(name=TABLE, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    for name in arm.joint_names:
        spec.joint(name).actgravcomp = True  # so that holding the arm up counts against the torque limit
    spec.option.disableactuator = 0
    for part in (*spec.keys, *spec.sensors, *spec.actuators):
        spec.delete(part)
    model = spec.compile()
    data = mujoco.MjData(model)
    positions, velocities = _addresses(model, arm)
    for one, other in _neighbours(model, data, positions, arm):
        spec.add_exclude(bodyname1=model.body(one).name, bodyname2=model.body(other).name)
    data.qpos[positions] = arm.home
    mujoco.mj_forward(model, data)
    gains = _inertias(model, data, velocities, arm) / lag
    for name, gain in zip(arm.joint_names, gains, strict=True):
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_velocity(kv=gain)
    return spec.compile()


def _neighbours(
    model: mujoco.MjModel, data: mujoco.MjData, positions: np.ndarray, arm: Arm
) -> set[tuple[int, ...]]:
    """Pairs of bodies whose shapes overlap by design: at home, or in postures that are clear."""
    postures = arm.random_joints(np.random.default_rng(0), POSTURES)
    pairs: set[tuple[int, ...]] = set()
    for posture in (arm.home, *postures[is_clear(arm, postures)]):
        data.qpos[positions] = posture
        mujoco.mj_fwdPosition(model, data)
        pairs |= {tuple(sorted(model.geom_bodyid[geoms])) for geoms in data.contact.geom}
    return pairs


def _addresses(model: mujoco.MjModel, arm: Arm) -> tuple[np.ndarray, np.ndarray]:
    """Where the arm's joints lie in MuJoCo's `qpos` and `qvel`."""
    joints = [model.joint(name).id for name in arm.joint_names]
    return model.jnt_qposadr[joints], model.jnt_dofadr[joints]


def _inertias(model: mujoco.MjModel, data: mujoco.MjData, velocities: np.ndarray, arm: Arm) -> np.ndarray:
    """The inertia that each joint drives at home."""
    pushes = np.zeros((arm.dof, model.nv))
    for push, unit in zip(pushes, np.eye(model.nv)[velocities], strict=True):
        mujoco.mj_mulM(model, data, push, unit)
    return pushes[np.arange(arm.dof), velocities]
