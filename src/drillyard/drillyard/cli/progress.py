"""The progress bar of a training."""

import sys
import time

from drillyard.core.progress import tqdm
from drillyard.learn.learner import Transition
from drillyard.learn.loop import Observer, Training
from drillyard.learn.tally import EndedEpisodes
from drillyard.runs.metrics import Row

# Seconds between redraws.
TERMINAL_PERIOD = 0.1
FILE_PERIOD = 5.0


class ProgressBar(Observer):
    """On standard error; seldom redrawn when that is a file."""

    def __enter__(self) -> "ProgressBar":
        self._period = TERMINAL_PERIOD if sys.stderr.isatty() else FILE_PERIOD
        self._next_draw = 0.0
        self._bar: tqdm | None = None
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def started(self, training: Training) -> None:
        layout = "Training {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        self._bar = tqdm(total=1, initial=training.share_done, bar_format=layout, dynamic_ncols=True)

    def stepped(self, training: Training, step: Transition, ended: EndedEpisodes | None) -> None:
        if time.monotonic() >= self._next_draw:
            self._next_draw = time.monotonic() + self._period
            self._update(training, redraw=True)

    def validated(self, training: Training, row: Row) -> None:
        self._update(training, redraw=False)

    def _update(self, training: Training, redraw: bool) -> None:
        assert self._bar is not None
        progress = training.progress
        score = training.validation.score
        best = f", best {score.label} {score.text(progress.best_score)}" if progress.history else ""
        worlds = len(training.config.curriculum) + 1
        world = f", world {progress.world + 1} of {worlds}" if worlds > 1 else ""
        self._bar.n = training.share_done
        self._bar.set_postfix_str(f"{progress.episodes:,} episodes{world}{best}", refresh=redraw)
