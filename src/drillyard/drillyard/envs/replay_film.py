"""A replayed episode as an animation: the task's own picture, beside a bar for each of the policy's outputs."""

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from drillyard.core.pictures import save_animation
from drillyard.envs.replay import Decision, Replay
from drillyard.envs.task import Outcome
from drillyard.policy.function import FunctionPolicy
from drillyard.policy.policy import Policy

FRAME_MILLISECONDS = 100
HELD_FRAMES = 15  # at the episode's end
MAX_BARS = 40
MAX_LABEL_LENGTH = 22
OUTPUT_NAMES = {"dqn": "Q-values", "sarsa": "Q-values", "ppo": "Logits"}  # by the algorithm

TEXT = "#22262b"
TRACK = "#eef0f2"
BAR = "#a9c8e4"
CHOSEN_BAR = "#1f6fb2"
FONT_FILE = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")

# Pixels.
MARGIN = 12
GAP = 6
FONT_SIZE = 12
LINE_HEIGHT = 20
HEADER_HEIGHT = MARGIN + 4 * LINE_HEIGHT
BAR_LENGTH = 150
NUMBER_WIDTH = 62
ROW_HEIGHTS = (14, 26)  # the least and the most


def write_film(replay: Replay, policy: Policy, title: str, path: Path) -> None:
    """Each frame shows a state with the decision made in it. The end has none, so it keeps the last."""
    height = len(replay.pictures[0])
    panel = _Panel(replay, _output_name(policy), height)
    last_step = replay.played.steps.item()
    frames = []
    for step, picture in replay.pictures.items():
        progress = f"Step {step} of {last_step}"
        if step == last_step:
            progress += f": {Outcome(replay.played.outcomes.item()).label}"
        world = Image.fromarray(picture)
        bars = panel.draw([title, progress], replay.decisions[min(step, last_step - 1)])
        frame = Image.new("RGB", (world.width + bars.width, max(height, bars.height)), "white")
        frame.paste(world)
        frame.paste(bars, (world.width, 0))
        frames.append(frame)
    save_animation(frames + frames[-1:] * HELD_FRAMES, path, FRAME_MILLISECONDS)


class _Panel:
    """Bars start at 0, and keep their scale throughout the episode."""

    def __init__(self, replay: Replay, heading: str, height: int) -> None:
        labels = replay.actions.labels
        self._heading = heading if len(labels) <= MAX_BARS else f"{heading}: the first {MAX_BARS}"
        self._labels = [label[:MAX_LABEL_LENGTH] for label in labels[:MAX_BARS]]
        self._has_choices = bool(replay.actions.choices)
        self._low, self._high = _scale(replay)
        self._font = ImageFont.truetype(FONT_FILE, FONT_SIZE)
        self._left = MARGIN + max(map(self._font.getlength, self._labels)) + GAP
        room = height - HEADER_HEIGHT - MARGIN
        self._row_height = int(np.clip(room // len(self._labels), *ROW_HEIGHTS))
        self._size = (
            round(self._left + BAR_LENGTH + NUMBER_WIDTH + MARGIN),
            HEADER_HEIGHT + len(self._labels) * self._row_height + MARGIN,
        )

    def draw(self, lines: list[str], decision: Decision | None) -> Image.Image:
        image = Image.new("RGB", self._size, "white")
        pen = ImageDraw.Draw(image)
        heading = self._heading if decision else "The driver steers without the policy"
        for index, line in enumerate([*lines, "", heading]):
            pen.text((MARGIN, MARGIN + index * LINE_HEIGHT), line, TEXT, self._font)
        for index in range(len(self._labels)):
            self._draw_row(pen, index, decision)
        return image

    def _draw_row(self, pen: ImageDraw.ImageDraw, index: int, decision: Decision | None) -> None:
        middle = HEADER_HEIGHT + (index + 0.5) * self._row_height
        top = middle - 0.35 * self._row_height
        bottom = middle + 0.35 * self._row_height
        right = self._left + BAR_LENGTH
        zero = self._x_of(0.0, index)
        pen.text((self._left - GAP, middle), self._labels[index], TEXT, self._font, anchor="rm")
        pen.rectangle((self._left, top, right, bottom), TRACK)
        if decision:
            value = float(decision.outputs[index])
            start, end = sorted([zero, self._x_of(value, index)])
            is_taken = not self._has_choices or index == decision.action
            pen.rectangle((start, top, end, bottom), CHOSEN_BAR if is_taken else BAR)
            pen.text((right + GAP, middle), f"{value:.4g}", TEXT, self._font, anchor="lm")
        pen.line((zero, top, zero, bottom), TEXT)

    def _x_of(self, value: float, index: int) -> float:
        ends = [self._left, self._left + BAR_LENGTH]
        return float(np.interp(value, [self._low[index], self._high[index]], ends))


def _scale(replay: Replay) -> tuple[np.ndarray, np.ndarray]:
    """The values at each bar's two ends: a command's bounds, or else the extremes of all outputs."""
    actions = replay.actions
    outputs = np.concatenate([[0.0], *(decision.outputs for decision in replay.decisions if decision)])
    low = np.full(actions.output_size, outputs.min())
    high = np.full(actions.output_size, outputs.max() if outputs.any() else 1.0)
    if actions.choices:
        return low, high
    is_bounded = np.isfinite(actions.low) & np.isfinite(actions.high)
    return np.where(is_bounded, actions.low, low), np.where(is_bounded, actions.high, high)


def _output_name(policy: Policy) -> str:
    if policy.kind == "continuous":
        return "Actions"
    if isinstance(policy, FunctionPolicy):
        return "The function's choice"
    return OUTPUT_NAMES.get(str(policy.about.get("settings", {}).get("algo")), "Outputs")
