"""The `saved_model` folder, where `model_file` names are looked up and trainings are kept."""

import contextlib
import itertools
from pathlib import Path

from drillyard.core.errors import InputError
from drillyard.core.files import make_folder
from drillyard.settings import setting, settings


@settings
class ModelSettings:
    model_file: str = setting("", "A run or model: a path, or a name in saved_model.")
    saved_model: str = setting("~/turtlebot3_dqn/saved_model", "The folder of named models and new runs.")

    @property
    def folder(self) -> Path:
        return Path(self.saved_model).expanduser()

    def find_model(self) -> Path:
        places = [self.folder / self.model_file, Path(self.model_file).expanduser()]
        found = next((place for place in places if self.model_file and place.exists()), None)
        if not found:
            names = ", ".join(
                sorted(entry.name for entry in self.folder.glob("[!.]*") if entry.suffix != ".json")
            )
            problem = "give a path, or a name"
            if self.model_file:
                problem = f"{self.model_file!r} is not a path, nor a name"
            raise InputError(f"model_file: {problem} in {self.folder}, which holds {names or 'nothing'}")
        return found.absolute()


def claim_model_folder(folder: Path) -> Path:
    """The first of model1, model2 and so on that is free as a run, a .h5 and a .json."""
    for number in itertools.count(1):
        path = make_folder(folder) / f"model{number}"
        if not any(folder.glob(f"{path.name}.*")):
            with contextlib.suppress(FileExistsError):
                path.mkdir()
                break
    return path
