"""Robot arms: MuJoCo reads and simulates the models; compiled kernels give kinematics and clearance."""

from drillyard.arm.loading import load_arm
from drillyard.arm.model import Arm, Clearance
from drillyard.arm.naming import BUILT_IN
from drillyard.arm.obstacles import Obstacles

__all__ = ["BUILT_IN", "Arm", "Clearance", "Obstacles", "load_arm"]
