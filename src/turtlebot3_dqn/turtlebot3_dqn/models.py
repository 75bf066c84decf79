"""The `saved_model` folder, where `model_file` names are looked up and trainings are kept."""

import contextlib
import itertools
import json
from pathlib import Path

from drillyard.errors import InputError
from drillyard.files import make_folder, write_text
from drillyard.learn.loop import Training
from drillyard.runs.keras_files import write_keras_file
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
            problem = (
                f"{self.model_file!r} is not a path, nor a name"
                if self.model_file
                else "give a path, or a name"
            )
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


def export_for_upstream(training: Training) -> Path:
    """NAME.h5 and NAME.json beside the run NAME, as upstream's nodes write them."""
    model, progress = training.run.path.with_name(f"{training.run.path.name}.h5"), training.progress
    write_keras_file(training.best, model)
    epsilon = training.learner.metrics()["epsilon"]
    about = {"epsilon": epsilon, "step_counter": progress.steps, "trained_episodes": progress.episodes}
    write_text(model.with_suffix(".json"), json.dumps(about))
    return model
