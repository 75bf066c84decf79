"""The pilot's reward. It is scaled to the robot, so that a step at top speed earns the same on any."""

import numpy as np

from drillyard.nav.pilot.settings import PilotSettings
from drillyard.nav.rewards import Reward, Step, find_reward
from drillyard.nav.robot.model import Robot
from drillyard.nav.task.helm import decision_period
from drillyard.nav.task.threats import hesitation

FULL_SPEED_STEP = 0.25
STEP_COST = 0.1
GOAL_REWARD = 5.0
COLLISION_COST = 40.0
STOP_COST = 0.25  # of needing the stop rule,
FAST_STOP_COST = 3.5  # and more at top speed
NEAR_MARGIN = 0.5  # of the robot's reach; nearness costs from here on
NEARNESS_COST = 0.03  # at rest, and touching
HASTE_COST = 0.3  # more at top speed
MOVER_BERTH = 0.8  # of the reach, beyond it; a mover that is nearer costs,
BERTH_SECONDS = 0.3  # and a fast one from as much further as it goes in this time
HESITATION_SECONDS = 0.5  # likewise for the speed that it has just lost
MOVER_COST = 2.0
REVERSE_COST = 0.2  # so that backing up pays only as a manoeuvre
CHANGE_COSTS = np.array([0.04, 0.1])  # of the squared changes in speed and turn rate


def pilot_reward(robot: Robot) -> Reward:
    """Pays for metres gained along the route; charges for time, nearness, reversing, jerks and a collision."""
    metre_gained = FULL_SPEED_STEP / (robot.top_speed * decision_period(robot))
    reach = robot.shape.reach

    def reward(step: Step) -> np.ndarray:
        assert step.command is not None and step.command_change is not None
        assert step.stopped is not None and step.movers is not None
        speed = step.command[:, 0]
        nearness = np.maximum(1 - step.margin / (NEAR_MARGIN * reach), 0) ** 2
        rewards = metre_gained * step.progress - STEP_COST
        rewards -= nearness * (NEARNESS_COST + HASTE_COST * np.abs(speed))
        gaps = np.abs(step.movers["center"]) - step.movers["radius"] - reach
        berths = MOVER_BERTH * reach + BERTH_SECONDS * step.movers["usual_speed"]
        berths += HESITATION_SECONDS * hesitation(step.movers)
        rewards -= MOVER_COST * np.maximum(1 - gaps / berths, 0).max(axis=1) ** 2
        rewards -= REVERSE_COST * np.maximum(-speed, 0)
        rewards -= (np.sqrt(step.command_change**2 + 0.25) - 0.5) @ CHANGE_COSTS
        rewards -= step.stopped * (STOP_COST + FAST_STOP_COST * np.abs(speed))
        rewards[step.reached] = GOAL_REWARD
        rewards[step.collided] = -COLLISION_COST
        return rewards

    return reward


def find_pilot_reward(settings: PilotSettings) -> Reward:
    return find_reward(settings.reward, {"pilot": pilot_reward(settings.robot_model)})
