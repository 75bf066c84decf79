"""How users name an arm: a built-in name, or a file followed by xacro's arguments."""

import re
from pathlib import Path

from drillyard.core.errors import InputError

BUILT_IN = ("panda", "zu7", "youbot")
_MAKER_OR_SEPARATOR = re.compile(r"^(franka|jaka|kuka)|[ _-]")
_ARGUMENT_NAME = re.compile(r"\s+(\w+):=")
_QUOTED = re.compile(r"""^(['"])(?P<text>.*)\1$""")


def built_in_name(robot: str | Path) -> str | None:
    """The entry of `BUILT_IN` that `robot` spells, if any."""
    name = _MAKER_OR_SEPARATOR.sub("", str(robot).lower())
    return name if name in BUILT_IN else None


def split_arguments(robot: str | Path) -> tuple[Path, dict[str, str]]:
    """The file, and the arguments that follow it as on xacro's command line.

    >>> split_arguments("my arms/ur.urdf.xacro ur_type:=ur5e xyz:='0 0 1'")
    (PosixPath('my arms/ur.urdf.xacro'), {'ur_type': 'ur5e', 'xyz': '0 0 1'})
    """
    file, *names_and_values = _ARGUMENT_NAME.split(str(robot).strip())
    names = names_and_values[::2]
    values = [_QUOTED.sub(r"\g<text>", value) for value in names_and_values[1::2]]
    if len(set(names)) < len(names):
        raise InputError(f"{robot}: an argument is given twice")
    return Path(file).expanduser(), dict(zip(names, values, strict=True))


def anchored(robot: str | Path, folder: Path) -> str:
    """`robot` with its file found from `folder`. A built-in name stays as it is."""
    path, arguments = split_arguments(robot)
    if built_in_name(robot):
        return str(robot)
    if not path.suffix and not (folder / path).is_file():  # a misspelt name, which loading will report
        return str(robot)
    words = [f"{name}:={value}" for name, value in arguments.items()]
    return " ".join([str(folder / path), *words])
