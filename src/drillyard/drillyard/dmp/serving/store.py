"""The folder in which a server keeps the motions that it has learned."""

import re
from pathlib import Path

from drillyard.core.errors import InputError
from drillyard.core.files import make_folder
from drillyard.dmp.files.demonstrations import write_trajectory
from drillyard.dmp.primitive.model import DMP
from drillyard.dmp.primitive.trajectory import Trajectory
from drillyard.settings import unknown

# A name comes from a client, and must not be able to lead out of the folder.
_NAME = re.compile(r"\w[\w-]{0,59}")
MAX_QUOTED_CHARACTERS = 80


class MotionStore:
    """A motion is NAME.json in `folder`, and a recorded one has NAME.csv beside it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, name: str) -> DMP:
        """The motion, or an InputError that names the nearest one."""
        path = self._path(name)
        if not path.exists():
            raise unknown("motion", name, (file.stem for file in self._folder.glob("*.json")))
        return DMP.load(path)

    def check_name(self, name: str, replace: bool) -> None:
        """Refuse a name that is malformed or, unless `replace` is set, in use."""
        path = self._path(name)
        if not replace and (path.exists() or path.with_suffix(".csv").exists()):
            raise InputError(f"there is a motion named {name!r}; choose another name, or set replace")

    def save(self, name: str, dmp: DMP, recording: Trajectory | None = None) -> Path:
        """Write the motion over any of that name, and return the DMP's file."""
        path = self._path(name)
        make_folder(self._folder)
        if recording is not None:
            write_trajectory(path.with_suffix(".csv"), recording)
        dmp.save(path)
        return path

    def _path(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise InputError(
                f"a motion's name is 1 to 60 letters, digits, _ and -; got {name[:MAX_QUOTED_CHARACTERS]!r}"
            )
        return self._folder / f"{name}.json"
