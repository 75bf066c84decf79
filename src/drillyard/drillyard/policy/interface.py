"""What a policy is for: its observations, actions, period and robot. Tasks offer one, and policy files carry one."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from drillyard.core.errors import InputError
from drillyard.policy.terms import Actions, Bound, Observations, Term


@dataclasses.dataclass(frozen=True)
class Interface:
    observations: Observations
    actions: Actions
    period: float | None = None  # seconds that an action lasts, if that is fixed
    robot: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # JSON values, with a `name`

    @property
    def policy_kind(self) -> str:
        """The `Policy.kind` that fits."""
        if self.observations.states:
            return "table"
        return "discrete" if self.actions.choices else "continuous"

    def require_layout(self, offered: "Interface") -> None:
        """Refuse a task in which a policy made for this interface would misread its inputs or outputs."""
        for verb, ours, theirs in (
            ("observes", self.observations, offered.observations),
            ("commands", self.actions, offered.actions),
        ):
            if list(map(_meaning, ours.terms)) != list(map(_meaning, theirs.terms)):
                raise InputError(f"the policy {verb} {ours}, but this task has {theirs}")

    def differences(self, offered: "Interface") -> list[str]:
        """In words, how a task with the same layout still differs from this one."""
        found = []
        if self.robot != offered.robot:
            ours = self.robot.get("name")
            theirs = offered.robot.get("name")
            found.append(
                f"the robot is {theirs}, not {ours}" if ours != theirs else f"the {ours} has changed"
            )
        if self.period != offered.period:
            found.append(f"the period is {offered.period} s, not {self.period} s")
        if self.actions != offered.actions:
            found.append("the actions give other commands")
        return found


def interface_json(interface: Interface) -> dict[str, Any]:
    """Plain values, which `interface_from_json` reads."""
    observations = interface.observations
    actions = interface.actions
    return {
        "observations": {
            "terms": list(map(_term_json, observations.terms)),
            "states": observations.states,
            "history": observations.history,
        },
        "actions": {
            "terms": list(map(_term_json, actions.terms)),
            "choices": actions.choices,
            "choice_names": actions.choice_names,
        },
        "period": interface.period,
        "robot": dict(interface.robot),
    }


def interface_from_json(values: Mapping[str, Any]) -> Interface:
    """Its terms describe values, and cannot measure them."""
    observations = values["observations"]
    actions = values["actions"]
    return Interface(
        Observations(
            tuple(map(_term_from_json, observations["terms"])),
            states=int(observations["states"]),
            history=int(observations.get("history", 1)),
        ),
        Actions(
            tuple(map(_term_from_json, actions["terms"])),
            choices=tuple(tuple(map(float, choice)) for choice in actions["choices"]),
            choice_names=tuple(map(str, actions["choice_names"])),
        ),
        period=None if values["period"] is None else float(values["period"]),
        robot=dict(values["robot"]),
    )


def _meaning(term: Term) -> tuple:
    return term.name, term.size, term.unit, term.parameters


def _term_json(term: Term) -> dict[str, Any]:
    values: dict[str, Any] = {"name": term.name, "size": term.size, "unit": term.unit}
    values |= {"labels": term.labels, "parameters": dict(term.parameters)}
    if term.low != -math.inf:  # JSON has no infinity
        values["low"] = term.low
    if term.high != math.inf:
        values["high"] = term.high
    return values


def _term_from_json(values: Mapping[str, Any]) -> Term:
    return Term(
        name=str(values["name"]),
        size=int(values["size"]),
        unit=str(values["unit"]),
        low=_bound(values.get("low", -math.inf)),
        high=_bound(values.get("high", math.inf)),
        labels=tuple(map(str, values["labels"])),
        parameters=dict(values["parameters"]),
    )


def _bound(value: Any) -> Bound:
    return tuple(map(float, value)) if isinstance(value, list | tuple) else float(value)
