"""How users name an arm: a built-in name, or a file followed by xacro's arguments."""

import re
from pathlib import Path

from drillyard.core.errors import InputError

BUILT_IN = ("panda", "zu7", "youbot")
_ARGUMENT = re.compile(r"\s+(\w+):=")


def built_in_name(robot: str | Path) -> str | None:
    """The entry of `BUILT_IN` that `robot` spells, if any."""
    name = re.sub(r"^(franka|jaka|kuka)|[ _-]", "", str(robot).lower())
    return name if name in BUILT_IN else None


def split_arguments(robot: str | Path) -> tuple[Path, dict[str, str]]:
    """The file, and the arguments that follow it as on xacro's command line.

    >>> split_arguments("my arms/ur.urdf.xacro ur_type:=ur5e xyz:='0 0 1'")
    (PosixPath('my arms/ur.urdf.xacro'), {'ur_type': 'ur5e', 'xyz': '0 0 1'})
    """
    file, *parts = _ARGUMENT.split(str(robot).strip())
    names = parts[::2]
    values = [re.sub(r"""^(['"])(.*)\1$""", r"\2", value) for value in parts[1::2]]
    if len(set(names)) < len(names):
        raise InputError(f"{robot}: an argument is given twice")
    return Path(file).expanduser(), dict(zip(names, values, strict=True))


def anchored(robot: str | Path, folder: Path) -> str:
    """`robot` with its file found from `folder`. A built-in name stays as it is."""
    path, arguments = split_arguments(robot)
    if built_in_name(robot) or not (path.suffix or (folder / path).is_file()):
        return str(robot)
    words = [f"{name}:={value}" for name, value in arguments.items()]
    return " ".join([str(folder / path), *words])
