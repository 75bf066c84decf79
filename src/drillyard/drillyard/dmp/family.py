"""The paths that PI² chooses among: a DMP whose weights and steering strength are parameters."""

import copy

import numpy as np
from scipy.interpolate import BSpline

from drillyard.dmp.basis import basis_of
from drillyard.dmp.geometry import progress
from drillyard.dmp.planes import Plane
from drillyard.dmp.rollouts import Steering, roll_out
from drillyard.dmp.settings import PlanSettings
from drillyard.dmp.task import Task, in_space
from drillyard.dmp.trajectory import ease

# Bumps for each length of path equal to the motion's size, and the most that a path gets.
BUMP_DENSITY, MAX_BUMPS = 7, 40
BASES_PER_BUMP = 4
# Moving along the path changes only its timing, so it is explored less than moving across it.
ALONG_PATH = 0.25
# The longest that a path takes to leave for a via point or to come back, as a share of the duration.
VIA_WIDTH = 0.3
STEERING_BALLS = 12
MAX_STEPS = 2000


def splines(shares: np.ndarray, count: int) -> np.ndarray:
    """`count` clamped cubic B-splines (samples, count) over `shares` from 0 to 1."""
    knots = np.pad(np.linspace(0, 1, count - 2), 3, mode="edge")
    return BSpline.design_matrix(shares.clip(0, 1), knots, 3).toarray()


class Family:
    """Parameters are `shape` (batch, modes, 3), in the motion's size, and λ (batch,).

    A mode is a fixed mix of the DMP's weights: a smooth bump of the path, or in the paper's method a single
    weight. `footprints` (steps + 1, modes) says when each acts; `noise` (modes, 3) how widely to explore it.
    """

    def __init__(self, task: Task, settings: PlanSettings) -> None:
        dmp, knots = task.dmp, np.array([0, *task.via_shares, 1])
        outline = dmp.at(np.linspace(0, 1, 200)).positions
        self.length = max(np.linalg.norm(np.diff(outline, axis=0), axis=1).sum() / task.size, 1)
        bumps = min(round(BUMP_DENSITY * self.length), MAX_BUMPS)
        count = len(dmp.weights)
        if settings.method == "local":
            count = max(count, BASES_PER_BUMP * bumps)
        self.basis = basis = basis_of(count, min(round(10 / np.diff(knots).min()), MAX_STEPS))
        self.times = basis.times
        self.demonstrated = in_space(dmp.at(self.times).positions)
        self.start = self.demonstrated[0]
        # Row i of `_readers` reads a path at via point i, and the last at the goal. `_benders` move it there.
        self._readers = np.array([_reader(self.times, knot) for knot in knots[1:]])
        self._benders = _benders(self.times, knots)
        self._targets = np.vstack([task.via_positions, self.demonstrated[-1]])
        self._pinned = slice(0 if settings.pin_via_points else -1, None)
        gaps = self._targets - self._readers @ self.demonstrated
        self.reference = self.demonstrated + self._benders @ gaps
        self.progress = progress(self.reference, clock=0.25)
        base = self.demonstrated + self._benders[:, self._pinned] @ gaps[self._pinned]
        self._attractor = basis.attractors @ basis.fit(base - self.start)
        if settings.method == "paper":
            self._modes, self.footprints = basis.attractors[:, 1:], basis.paths[:, 1:]
            self._frames, self.noise = np.tile(np.eye(3), (count, 1, 1)), np.ones((count, 3))
        else:
            self._use_bumps(bumps, task, None if settings.pin_via_points else gaps[:-1] / task.size)
        self._frames = self._frames * task.size * (np.arange(3) < task.dimensions)
        self.steering = _steering(task, self.reference, settings)
        self.plane: Plane | None = None

    def within(self, plane: Plane) -> "Family":
        """The same family, but its paths leave the reference only along `plane`."""
        flat = copy.copy(self)
        flat.plane = plane
        return flat

    def paths(self, shape: np.ndarray, strengths: np.ndarray) -> np.ndarray:
        """Positions (steps + 1, 3, batch), which end on the goal and meet any pinned via points."""
        amounts = np.einsum("kma,max->mxk", shape, self._frames)
        # In place, since a large batch spends longer on getting fresh memory than on arithmetic.
        scratch = np.empty((len(self.times), amounts[0].size))
        attractors = np.matmul(self._modes, amounts.reshape(len(amounts), -1), out=scratch[1:])
        attractors = attractors.reshape(-1, *amounts.shape[1:])
        attractors += self._attractor[..., None]
        paths = roll_out(attractors, self.steering, strengths)
        paths += self.start[:, None]
        misses = self.misses(paths)[self._pinned].reshape(-1, scratch.shape[1])
        paths -= np.dot(self._benders[:, self._pinned], misses, out=scratch).reshape(paths.shape)
        if self.plane:
            normal = self.plane.normal
            heights = normal @ paths - (self.reference @ normal)[:, None]
            paths -= normal[:, None] * heights[:, None]
        return paths

    def misses(self, paths: np.ndarray) -> np.ndarray:
        """How far (via points + 1, 3, batch) `paths` are from each via point, and then from the goal."""
        return np.tensordot(self._readers, paths, 1) - self._targets[..., None]

    def _use_bumps(self, count: int, task: Task, via_gaps: np.ndarray | None) -> None:
        bumps = splines(self.progress, count + 2)[:, 1:-1]
        bumps = bumps / bumps.max(axis=0).clip(0.1)
        bumps = bumps - self._benders @ (self._readers @ bumps)
        self.noise = np.tile([ALONG_PATH, 1, 1], (count, 1))
        if via_gaps is not None:
            bumps = np.hstack([bumps, self._benders[:, :-1]])
            widths = 5 * np.linalg.norm(via_gaps, axis=1, keepdims=True).clip(0.05)
            self.noise = np.vstack([self.noise, widths * np.ones(3)])
        self.footprints = np.abs(bumps)
        self._modes = self.basis.attractors @ self.basis.fit(bumps)
        # Each bump's first axis is the path's direction under it.
        headings = self.footprints.T @ np.gradient(self.reference, axis=0)[:, : task.dimensions]
        self._frames = np.zeros((len(headings), 3, 3))
        self._frames[:, : task.dimensions, : task.dimensions] = np.linalg.svd(headings[:, None])[2]

    def shape_of(self, displacements: np.ndarray) -> np.ndarray:
        """The shape that moves each mode's part of the path by `displacements` (batch, modes, 3)."""
        return np.einsum("kmx,mxa->kma", displacements, np.linalg.pinv(self._frames))


def _reader(times: np.ndarray, share: float) -> np.ndarray:
    """Weights that interpolate samples at `times` by the cubic through the four nearest."""
    first = int(np.clip(np.searchsorted(times, share) - 2, 0, len(times) - 4))
    offsets = (times[first : first + 4] - share) * len(times)
    weights = np.zeros(len(times))
    weights[first : first + 4] = np.linalg.inv(np.vander(offsets))[-1]
    return weights


def _benders(times: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """For each knot but the first, a smooth bump that is 1 there and 0 at all the others."""
    widths = np.minimum(np.diff(knots, append=2), VIA_WIDTH)
    offsets = times[:, None] - knots[1:]
    return ease(1 + offsets / widths[:-1]) * ease(1 - offsets / widths[1:])


def _steering(task: Task, path: np.ndarray, settings: PlanSettings) -> Steering:
    """A few of the obstacles' points, relative to the start: with a reach, only those near `path`."""
    probes = path[:: len(path) // 25]
    boxes = task.obstacles.half_boxes[:, None]
    on_boxes = probes.clip(boxes[..., :3] - boxes[..., 3:], boxes[..., :3] + boxes[..., 3:]).reshape(-1, 3)
    balls = task.obstacles.balls
    balls = np.vstack([balls[:: len(balls) // 1000 + 1], np.pad(on_boxes, ((0, 0), (0, 1)))])
    reach = np.inf
    if settings.steering_reach is not None:
        reach = settings.steering_reach * task.size + task.clearance
        balls = balls[np.linalg.norm(balls[:, None, :3] - probes, axis=2).min(axis=1) - balls[:, 3] < reach]
    chosen = np.linspace(0, len(balls) - 1, min(len(balls), STEERING_BALLS)).round().astype(int)
    return Steering(balls[chosen] - [*path[0], 0], settings.beta, reach)
