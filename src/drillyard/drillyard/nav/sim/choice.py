"""Opens a simulator by its name."""

from drillyard.core.errors import InputError
from drillyard.nav.settings import SceneSettings
from drillyard.nav.sim.embedded import EmbeddedSimulator
from drillyard.nav.sim.protocol import WorldSimulator
from drillyard.nav.world.world import WorldSet


def open_simulator(
    sim: str,
    worlds: WorldSet,
    settings: SceneSettings,
    robots: int,
    beams: int,
    gui: bool = False,
    together: bool = False,
) -> WorldSimulator:
    """Gazebo holds one robot, however many are asked for. Robots that are `together` share one world."""
    if together and sim == "gazebo":
        raise InputError("sim: Gazebo holds one robot; several need the embedded simulator")
    if together:
        from drillyard.nav.sim.fleet import Fleet  # SciPy's trees are slow to import

        return Fleet(worlds, settings.robot_model, beams, robots)
    if sim == "gazebo":
        from drillyard.nav.sim.gazebo.simulator import GazeboSimulator

        return GazeboSimulator(worlds, settings, beams, gui)
    return EmbeddedSimulator(worlds, settings.robot_model, beams, robots)
