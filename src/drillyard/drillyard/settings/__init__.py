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
from collections.abc import Collection, Iterable, Mapping, Sequence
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
    """Declare a field. `limits` are pydantic's, such as gt, le and max_length."""
    return pydantic.Field(default, description=help, json_schema_extra={"unit": unit}, **limits)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def settings(cls: type[T]) -> type[T]:
    """Make a frozen, validated dataclass. Checks across fields raise ValueError in `__post_init__`."""
    cls._check_keys = pydantic.model_validator(mode="before")(classmethod(_check_keys))  # type: ignore
    return pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, config=_CONFIG)  # type: ignore


def build(cls: type[T], *layers: Mapping[str, Any], source: object = None) -> T:
    """Validate `layers`, of which later ones win, into `cls`. Errors begin with `source`, if given."""
    values = merged(describe(cls), *layers, source=source)
    try:
        return pydantic.TypeAdapter(cls).validate_python(values)
    except pydantic.ValidationError as error:
        problem = _explain(error.errors()[0])
        raise InputError(f"{source}: {problem}" if source else problem) from None


def pick(cls: type, values: Mapping[str, Any], name: str) -> Any:
    """One setting of `cls` as `values` give it, checked alone; for choosing defaults before `build`."""
    field = cls.__pydantic_fields__[name]  # type: ignore[attr-defined]
    try:
        value = _check_keys(cls, values).get(name, field.default)
        return pydantic.TypeAdapter(field.annotation).validate_python(value)
    except pydantic.ValidationError as error:
        raise InputError(f"{name}: {_explain(error.errors()[0])}") from None


def build_parts(classes: Sequence[type], *layers: Mapping[str, Any], source: object = None) -> list[Any]:
    """As `build`, for several classes that share one flat set of keys."""
    values = merged([name for cls in classes for name in describe(cls)], *layers, source=source)
    return [build(cls, own_values(cls, values), source=source) for cls in classes]


def merged(valid: Collection[str], *layers: Mapping[str, Any], source: object = None) -> dict[str, Any]:
    """The layers as one, with keys as we spell them. Later layers win, and an unknown key is refused."""
    values: dict[str, Any] = {}
    try:
        for layer in layers:
            values |= _spelled(layer, valid)
    except InputError as error:
        raise InputError(f"{source}: {error}" if source else str(error)) from None
    return values


def own_values(cls: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `values` that are settings of `cls`."""
    names = describe(cls)
    return {name: value for name, value in values.items() if name in names}


def as_dict(instance: Any) -> dict[str, Any]:
    """Plain values, ready for YAML or JSON, which `build` turns back into the same settings."""
    return pydantic.TypeAdapter(type(instance)).dump_python(instance, mode="json")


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
    close = close_name(name, choices)
    if close:
        hint = f"did you mean {close!r}?"
    elif choices:
        hint = f"the choices are {', '.join(choices[:MAX_LISTED_CHOICES])}"
        if len(choices) > MAX_LISTED_CHOICES:
            hint += f" and {len(choices) - MAX_LISTED_CHOICES:,} more"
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


_descriptions: dict[type, dict[str, Description]] = {}


def describe(cls: type) -> Mapping[str, Description]:
    """Every setting of `cls`, by name."""
    if cls not in _descriptions:
        fields = cls.__pydantic_fields__  # type: ignore[attr-defined]
        _descriptions[cls] = {name: _description(name, field) for name, field in fields.items()}
    return _descriptions[cls]


def _description(name: str, field: Any) -> Description:
    bounds = {
        sign: getattr(limit, sign)
        for sign in _BOUND_SIGNS
        for limit in field.metadata
        if hasattr(limit, sign)
    }
    is_choice = get_origin(field.annotation) is Literal
    return Description(
        name=name,
        type=field.annotation,
        default=field.default,
        help=field.description or "",
        unit=(field.json_schema_extra or {}).get("unit", ""),
        bounds=bounds,
        choices=get_args(field.annotation) if is_choice else (),
    )


def _spelled(values: Mapping[str, Any], valid: Collection[str]) -> dict[str, Any]:
    spelled = {}
    for key, value in values.items():
        name = normal_key(key)
        if name not in valid:
            raise unknown("key", key, valid)
        if name in spelled:
            raise InputError(f"key {name!r} is given twice")
        spelled[name] = value
    return spelled


def _check_keys(cls: Any, values: Any) -> Any:
    """Keys and choices may be in any letter case."""
    if not isinstance(values, Mapping):
        return values
    known = describe(cls)
    checked = _spelled(values, known)
    for name, value in checked.items():
        if known[name].choices and isinstance(value, str):
            checked[name] = value.lower()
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
