"""Settings are declared once; options, YAML keys, ROS parameters and reference pages derive from them.

>>> @settings
... class Motor:
...     speed: float = setting(0.1, "Forward speed.", unit="m/s", gt=0)
>>> build(Motor, {"Speed": "0.2"})
Motor(speed=0.2)
>>> build(Motor, {"sped": 0.2})
Traceback (most recent call last):
drillyard.core.errors.InputError: unknown key 'sped'; did you mean 'speed'?
"""

import dataclasses
import difflib
import reprlib
import shlex
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar, get_args, get_origin

import pydantic
from typing_extensions import dataclass_transform

from drillyard.core.errors import InputError

T = TypeVar("T")

REQUIRED: Any = ...
MIN_SIMILARITY = 0.75  # by difflib's ratio; a slip of one letter in four
MAX_LISTED_CHOICES = 80
_CONFIG = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)
_BOUND_SIGNS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def setting(default: Any, help: str, *, unit: str = "", **limits: Any) -> Any:
    """Declare a field. `limits` are pydantic's: gt, ge, lt, le, min_length, max_length."""
    return pydantic.Field(default, description=help, json_schema_extra={"unit": unit}, **limits)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def settings(cls: type[T]) -> type[T]:
    """Make a frozen, validated dataclass. Checks across fields raise ValueError in `__post_init__`."""
    cls._check_keys = pydantic.model_validator(mode="before")(classmethod(_check_keys))  # type: ignore
    return pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, config=_CONFIG)  # type: ignore


def build(cls: type[T], *layers: Mapping[str, Any], source: object = None) -> T:
    """Validate `layers`, of which later ones win, into `cls`. Errors begin with `source`, if given."""
    prefix = f"{source}: " if source else ""
    try:
        values = {key: value for layer in layers for key, value in _check_keys(cls, layer).items()}
        return pydantic.TypeAdapter(cls).validate_python(values)
    except pydantic.ValidationError as error:
        raise InputError(prefix + _explain(error.errors()[0])) from None
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None


def pick(cls: type, values: Mapping[str, Any], name: str) -> Any:
    """One setting of `cls` as `values` give it, checked alone; for choosing defaults before `build`."""
    field = cls.__pydantic_fields__[name]  # type: ignore[attr-defined]
    try:
        value = _check_keys(cls, values).get(name, field.default)
        return pydantic.TypeAdapter(field.annotation).validate_python(value)
    except pydantic.ValidationError as error:
        raise InputError(f"{name}: {_explain(error.errors()[0])}") from None


def as_dict(instance: Any) -> dict[str, Any]:
    """Plain values, ready for YAML or JSON, which `build` turns back into the same settings."""
    return pydantic.TypeAdapter(type(instance)).dump_python(instance, mode="json")


def refuse_code(values: Mapping[str, Any], source: object) -> None:
    """A file may not make us run code: only whoever starts a training can name a reward function."""
    if ":" in str(reward := values.get("reward", "")):
        raise InputError(
            f"{source} names code to run, which a file may not do; "
            f"if you trust it, give it yourself: --set {shlex.quote(f'reward={reward}')}"
        )


def normal_key(key: object) -> str:
    """A key as we spell it, whatever its letter case or word separator."""
    return "_".join(str(key).lower().replace("-", " ").split())


def close_name(name: object, valid: Iterable[str]) -> str | None:
    """The valid name that `name` is likely a slip for, if there is one."""
    close = difflib.get_close_matches(normal_key(name), list(valid), n=1, cutoff=MIN_SIMILARITY)
    return close[0] if close else None


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among `valid`. It offers a close one, or else lists them.

    >>> unknown("key", "robot", ["failure_cost", "seed"])
    InputError("unknown key 'robot'; the choices are failure_cost, seed")
    """
    choices = sorted(valid)
    if close := close_name(name, choices):
        hint = f"did you mean {close!r}?"
    elif choices:
        more = len(choices) - MAX_LISTED_CHOICES
        hint = f"the choices are {', '.join(choices[:MAX_LISTED_CHOICES])}"
        hint += f" and {more:,} more" if more > 0 else ""
    else:
        hint = "there are none"
    return InputError(f"unknown {kind} {reprlib.repr(name)}; {hint}")


@dataclasses.dataclass(frozen=True)
class Description:
    """What users are told about one setting."""

    name: str
    type: Any
    default: Any
    help: str
    unit: str
    bounds: dict[str, float]
    choices: tuple[Any, ...]

    @property
    def allowed(self) -> str:
        """The choices or the range, in words."""
        bounds = (f"{_BOUND_SIGNS[name]} {value:.10g}" for name, value in self.bounds.items())
        return ", ".join(map(str, self.choices or bounds))


def describe(cls: type) -> dict[str, Description]:
    """Every setting of `cls`, by name."""
    return {
        name: Description(
            name=name,
            type=field.annotation,
            default=field.default,
            help=field.description or "",
            unit=(field.json_schema_extra or {}).get("unit", ""),
            bounds={
                sign: getattr(limit, sign)
                for sign in _BOUND_SIGNS
                for limit in field.metadata
                if hasattr(limit, sign)
            },
            choices=get_args(field.annotation) if get_origin(field.annotation) is Literal else (),
        )
        for name, field in cls.__pydantic_fields__.items()  # type: ignore[attr-defined]
    }


def _check_keys(cls: Any, values: Any) -> Any:
    if not isinstance(values, Mapping):
        return values
    valid, checked = cls.__pydantic_fields__, {}
    for key, value in values.items():
        name = normal_key(key)
        if name not in valid:
            raise unknown("key", key, valid)
        if name in checked:
            raise InputError(f"key {name!r} is given twice")
        is_choice = isinstance(value, str) and get_origin(valid[name].annotation) is Literal
        checked[name] = value.lower() if is_choice else value
    return checked


def _explain(error: Any) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    if error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        problem = "a value is missing"
    elif error["type"] == "dataclass_type":
        problem = f"expected keys with values, got {reprlib.repr(error['input'])}"
    else:
        problem = f"{error['msg'].removeprefix('Input ')}, got {reprlib.repr(error['input'])}"
    return f"{place.lstrip('.')}: {problem}" if place else problem
