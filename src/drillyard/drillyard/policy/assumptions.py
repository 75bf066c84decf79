"""What we take a model to be for, when its file does not say."""

from drillyard.policy.policy import Kind

ASSUMPTIONS = {
    "nav": (
        "the manual's navigation task: "
        "a Burger at 0.15 m/s with turn rates from 1.5 to -1.5 rad/s, in steps of 0.2 s"
    ),
    "pilot": "that it is a pilot, which eval tries on a Burger",
    "reach": "that its outputs are joint speeds for reaching, with the default arm and task",
}
# The tasks lie in layers above this one, so a test holds these sizes to theirs.
MANUAL_INPUTS = 26
MANUAL_CHOICES = 5
PILOT_INPUTS = 144
PILOT_KINDS: dict[int, Kind] = {2: "continuous", 35: "discrete"}  # by the number of outputs
REACH_INPUTS = ((13, 10), (11, 2))  # of `kinematic` and of `plain`: for any arm, and further for each joint


def kind_by_shape(inputs: int, outputs: int) -> Kind | None:
    """The kind of policy that one of our tasks needs, if it has these sizes."""
    if any(inputs == shared + per_joint * outputs for shared, per_joint in REACH_INPUTS):
        return "continuous"
    if inputs == PILOT_INPUTS:
        return PILOT_KINDS.get(outputs)
    return "discrete" if (inputs, outputs) == (MANUAL_INPUTS, MANUAL_CHOICES) else None


def assumed_skill(inputs: int, outputs: int, kind: Kind) -> str:
    if inputs == PILOT_INPUTS and outputs in PILOT_KINDS:
        return "pilot"
    return "reach" if kind == "continuous" else "nav"
