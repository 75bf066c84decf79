"""How near the update and the ray caster come to what one core can compute."""

import numpy as np

from benchmarks.harness import call, seconds_each, show

# Vector instructions for one beam, counted in `rays.cast`: multiplies, adds, minima, maxima and selects.
OPERATIONS_FOR_A_BOX = 17
OPERATIONS_FOR_A_DISC = 12
VIEWPOINTS = 4096


def update_cost() -> tuple[float, int]:
    """The seconds and the multiply-adds of one update of the default network."""
    from drillyard.jobs import Job
    from drillyard.nav.skill import SKILL

    learner = Job.new(SKILL, {"steps": 1, "validation_episodes": 1}).train().learner
    learner.replay.added = 100
    batches = learner.draw_batches()
    state = learner.latest_state()
    seconds = seconds_each(lambda: learner._run_round(state, batches, 0, 1e-3)) / learner.config.round_updates
    first, *rest = (layer.kernel.size for layer in learner.acting)
    # Two passes forward and two products back for each layer, but no gradient for the input.
    return seconds, learner.config.batch_size * (3 * first + 4 * sum(rest))


def scan_cost() -> tuple[float, int]:
    """The seconds and the operations of one scan of stage 4."""
    from drillyard.nav.robot.beams import MANUAL_BEAMS, beam_angles
    from drillyard.nav.world.files import read_world, stage_file
    from drillyard.nav.world.rays import VIEWPOINT, beam_directions
    from drillyard.nav.world.world import WorldSet

    world = read_world(stage_file(4))
    worlds = WorldSet([world])
    rng = np.random.default_rng(0)
    viewpoints = np.zeros(VIEWPOINTS, VIEWPOINT)
    viewpoints["x"], viewpoints["y"] = rng.uniform(-2, 2, (2, VIEWPOINTS))
    viewpoints["cos"] = 1
    viewpoints["clock"] = rng.uniform(-200, 200, VIEWPOINTS)
    beams = beam_directions(beam_angles(MANUAL_BEAMS))
    seconds = seconds_each(lambda: worlds.cast(viewpoints, beams, reach=3.5)) / VIEWPOINTS
    per_beam = OPERATIONS_FOR_A_BOX * len(world.shapes.boxes) + OPERATIONS_FOR_A_DISC * len(
        world.shapes.discs
    )
    return seconds, MANUAL_BEAMS * per_beam


def measure() -> list[list]:
    square = np.ones((1024, 1024), np.float32)
    peak = 1024**3 / seconds_each(lambda: square @ square)  # multiply-adds a second
    cases = {"An update": update_cost(), "A scan of stage 4": scan_cost()}
    return [
        [name, work, 1e6 * work / peak, 1e6 * took, f"{work / peak / took:.0%}"]
        for name, (took, work) in cases.items()
    ]


def main() -> None:
    rows = call(measure, cores=1).result
    show(
        "The machine's limit: the rate of a large matrix product",
        ["", "Operations", "Limit, µs", "Ours, µs", "Share of the limit"],
        rows,
    )
