"""A training's settings are a task's, an algorithm's and the loop's. Users give them as one flat set of keys."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from drillyard.core.errors import InputError
from drillyard.learn.algorithms import ALGORITHMS
from drillyard.learn.learner import Learner, Spaces
from drillyard.learn.settings import LoopSettings
from drillyard.settings import Description, as_dict, build, describe, merged, own_values, pick, unknown
from drillyard.settings.ignored import IgnoredSetting, is_chosen

TaskSettings = TypeVar("TaskSettings")


@dataclasses.dataclass(frozen=True)
class TrainingSettings(Generic[TaskSettings]):
    task: TaskSettings
    algorithm: Any  # the settings of the algorithm that `loop.algo` names
    loop: LoopSettings

    @property
    def parts(self) -> tuple[Any, ...]:
        return self.task, self.algorithm, self.loop

    def flat(self) -> dict[str, Any]:
        """Plain values under the keys that users give."""
        return {key: value for part in self.parts for key, value in as_dict(part).items()}


class TrainingSchema(Generic[TaskSettings]):
    """The keys of one skill's trainings, and the part that each belongs to."""

    def __init__(self, task: type[TaskSettings], spaces: Sequence[Spaces], default_algorithm: str) -> None:
        self._task = task
        self._spaces = spaces
        self._default_algorithm = default_algorithm
        self.algorithms = _taking(spaces)
        self._classes = [task, *(kind.settings for kind in self.algorithms.values()), LoopSettings]

    def describe(self) -> dict[str, Description]:
        """Every key, those of each algorithm that fits among them."""
        keys = {name: about for cls in self._classes for name, about in describe(cls).items()}
        keys["algo"] = dataclasses.replace(keys["algo"], choices=tuple(self.algorithms))
        return keys

    def pick(self, given: Mapping[str, Any], name: str) -> Any:
        """One setting as `given` has it, or else its own default; for choosing the others' defaults."""
        owner = next(cls for cls in self._classes if name in describe(cls))
        return pick(owner, own_values(owner, merged(self.describe(), given)), name)

    def build(self, *layers: Mapping[str, Any], source: object = None) -> TrainingSettings[TaskSettings]:
        """Validate `layers`, of which later ones win. Keys of algorithms that are not chosen are left out."""
        values = merged(self.describe(), {"algo": self._default_algorithm}, *layers, source=source)
        task = build(self._task, own_values(self._task, values), source=source)
        loop = build(LoopSettings, own_values(LoopSettings, values), source=source)
        chosen = self.algorithm(loop.algo).settings
        algorithm: Any = build(chosen, own_values(chosen, values), source=source)
        return TrainingSettings(task, algorithm, loop)

    def algorithm(self, name: str) -> type[Learner]:
        """The named algorithm, if it takes this skill's spaces."""
        if name in self.algorithms:
            return self.algorithms[name]
        if name not in ALGORITHMS:
            raise unknown("algo", name, self.algorithms)
        raise _wrong_pairing(name, self._spaces)

    def require_fit(self, name: str, spaces: Spaces) -> None:
        """Refuse an algorithm that fits this skill only with other settings than those that gave it `spaces`."""
        if spaces not in self.algorithm(name).takes:
            raise _wrong_pairing(name, [spaces])

    def refuse_unused(
        self, config: TrainingSettings, given: Mapping[str, Any], usual: Mapping[str, Any]
    ) -> None:
        """Refuse what the user chose for another algorithm than theirs. `usual` holds the preset's values."""
        values = merged(self.describe(), given)
        used = config.flat()
        for algo, kind in self.algorithms.items():
            own = own_values(kind.settings, values)
            for name in own.keys() - used.keys():
                if is_chosen(kind.settings, name, pick(kind.settings, own, name), usual):
                    raise IgnoredSetting(name, f"algo={algo}")


def _taking(spaces: Sequence[Spaces]) -> dict[str, type[Learner]]:
    """The algorithms that take any of these spaces."""
    return {name: kind for name, kind in ALGORITHMS.items() if set(spaces) & set(kind.takes)}


def _wrong_pairing(name: str, spaces: Sequence[Spaces]) -> InputError:
    taken = ", or ".join(map(str, ALGORITHMS[name].takes))
    return InputError(
        f"algo: {name} takes {taken}, but this task has {', or '.join(map(str, spaces))}; "
        f"the choices are {', '.join(_taking(spaces))}"
    )
