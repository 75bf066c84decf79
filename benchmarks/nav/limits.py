"""How near the update and the ray caster come to what one core can compute."""

from itertools import pairwise

import numpy as np

from benchmarks.harness import call, seconds_each, show

# Vector instructions for one beam, counted in `shapes.scan`: multiplies, adds, minima, maxima and selects.
OPERATIONS_FOR_A_BOX, OPERATIONS_FOR_A_DISC = 17, 12


def measure() -> list[list]:
    from drillyard.nav.robot.model import beam_angles
    from drillyard.nav.skill import SKILL

    square = np.ones((1024, 1024), np.float32)
    peak = 1024**3 / seconds_each(lambda: square @ square)  # multiply-adds a second

    config = SKILL.configure({})
    envs = SKILL.envs(config)
    learner = SKILL.learner(config, envs, None)
    learner.replay.added = 100
    batches, state = learner.draw_batches(), learner._round.result()[0]
    update = seconds_each(lambda: learner._run_round(state, batches, 0, 1e-3)) / config.round_updates
    first, *rest = (a * b for a, b in pairwise([len(learner.actor[0].kernel), *config.hidden_layers, 5]))
    # Two passes forward and two products back for each layer, but no gradient for the input.
    update_work = config.batch_size * (3 * first + 4 * sum(rest))

    world, angles = envs.world, beam_angles(config.beams)
    lidars = np.random.default_rng(0).uniform(-2, 2, (4096, 6)) * [1, 1, 0, 0, 100, 0] + [0, 0, 1, 0, 0, 0]
    beams = np.array([np.cos(angles), np.sin(angles)], np.float32)
    scan = seconds_each(lambda: world.scan(lidars, beams)) / len(lidars)
    per_beam = OPERATIONS_FOR_A_BOX * len(world.shapes.boxes) + OPERATIONS_FOR_A_DISC * len(
        world.shapes.discs
    )
    cases = {"An update": (update, update_work), "A scan of stage 4": (scan, config.beams * per_beam)}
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
