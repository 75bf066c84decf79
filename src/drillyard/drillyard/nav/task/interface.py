"""What a navigation policy sees and decides. It needs NumPy alone, so a robot runs the same code as training."""

from collections.abc import Sequence

from drillyard.core.errors import InputError
from drillyard.nav.robot.beams import beam_angles, front_half
from drillyard.nav.settings import NavSettings
from drillyard.nav.task.terms import ChosenTerm, find_term
from drillyard.policy.interface import Interface
from drillyard.policy.terms import Actions, Observations, Term
from drillyard.settings import as_dict

MAX_INPUTS = 8192  # the encoder is a dense layer, whose size grows with the square of this


def observations(
    settings: NavSettings, beam_features: int = 1, chosen: Sequence[ChosenTerm] = ()
) -> Observations:
    """The terms that the settings name, or in their place those `chosen` in Python."""
    terms = tuple(find_term(term, settings, beam_features) for term in chosen or settings.observations)
    names = [term.name for term in terms]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"observations: two terms are called {name}")
    observed = Observations(terms, history=settings.history)
    if observed.size > MAX_INPUTS:
        raise InputError(
            f"observations: a policy takes at most {MAX_INPUTS:,} values, "
            f"and these terms have {observed.size:,} with a history of {settings.history}"
        )
    return observed


def actions(settings: NavSettings) -> Actions:
    """A choice of commands.

    >>> actions(NavSettings(turn_rates=(1.5, 0.0, -0.75))).labels
    ['left 1.5', 'straight', 'right 0.75']
    >>> actions(NavSettings(actions=[(0, 0), (-0.1, 0), (0, 1), (0.1, 0), (0.2, -1)])).labels
    ['stop', 'back', 'spin left 1', 'straight at 0.1', 'right 1 at 0.2']
    """
    speeds = {speed for speed, _ in settings.commands}
    return Actions(
        (Term("speed", unit="m/s"), Term("turn_rate", unit="rad/s")),
        choices=settings.commands,
        choice_names=tuple(_label(speed, turn_rate, speeds) for speed, turn_rate in settings.commands),
    )


def nav_interface(settings: NavSettings, chosen: Sequence[ChosenTerm] = ()) -> Interface:
    """See `observations` for `chosen`."""
    _require_able_robot(settings)
    observed = observations(settings, chosen=chosen)
    return Interface(observed, actions(settings), settings.period, as_dict(settings.robot_model))


def _require_able_robot(settings: NavSettings) -> None:
    robot = settings.robot_model
    speed_key, turn_key = ("actions", "actions") if settings.actions else ("speed", "turn_rates")
    for speed, turn_rate in settings.commands:
        if speed > robot.max_speed:
            raise InputError(
                f"{speed_key}: the {robot.name} drives at most {robot.max_speed} m/s, got {speed}"
            )
        if -speed > robot.max_reverse_speed:
            raise InputError(
                f"actions: the {robot.name}'s max_reverse_speed is {robot.max_reverse_speed} m/s, got {speed}"
            )
        if abs(turn_rate) > robot.max_turn_rate:
            raise InputError(
                f"{turn_key}: the {robot.name} turns at most {robot.max_turn_rate} rad/s, got {turn_rate}"
            )
    if not robot.lidar.faces(front_half(beam_angles(settings.beams))).all():
        raise InputError(f"robot: this task needs a lidar that sees all that is ahead of the {robot.name}")


def _label(speed: float, turn_rate: float, all_speeds: set[float]) -> str:
    """It names the speed only if another action goes the same way at another."""
    turn = f"{'left' if turn_rate > 0 else 'right'} {abs(turn_rate):.3g}"
    if not speed:
        return f"spin {turn}" if turn_rate else "stop"
    forwards = turn if turn_rate else "straight"
    backwards = f"back {turn}" if turn_rate else "back"
    label = forwards if speed > 0 else backwards
    has_rival = any(other != speed and other * speed > 0 for other in all_speeds)
    return f"{label} at {abs(speed):.3g}" if has_rival else label
