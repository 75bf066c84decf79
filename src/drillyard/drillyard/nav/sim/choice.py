"""Opens a simulator by its name."""

from drillyard.nav.settings import SceneSettings
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.protocol import WorldSimulator
from drillyard.nav.world.world import WorldSet


def open_simulator(
    sim: str, worlds: WorldSet, settings: SceneSettings, robots: int, beams: int, gui: bool = False
) -> WorldSimulator:
    """Gazebo holds one robot, however many are asked for."""
    if sim == "gazebo":
        from drillyard.nav.sim.gazebo.simulator import GazeboSimulator

        return GazeboSimulator(worlds, settings, beams, gui)
    return EmbeddedSimulator(worlds, settings.robot_model, beams, robots)
