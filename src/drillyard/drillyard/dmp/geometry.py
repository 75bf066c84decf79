"""Carries a shape to a new start and goal, and maps quaternions (w first) to and from a flat space."""

import numpy as np
from scipy.spatial.transform import Rotation

from drillyard.dmp.planes import Plane, plane_of
from drillyard.dmp.trajectory import ease, size_of

# In a plane steeper than this, a path has an upper side, which it keeps when it is reversed.
STEEP = np.radians(30)
LEVEL = np.array([1.0, 1.0, 0.0])


def carried(path: np.ndarray, chord: np.ndarray, similar: bool = True) -> np.ndarray:
    """`path` (samples, dimensions), which begins at the origin, made to end at `chord`.

    If `similar`, it is turned and scaled as a whole, as its own chord is. The nearer it is to a closed loop,
    the less its chord says about it, so the more it is only sheared, in step with the distance travelled.
    A flat path stays in its plane if `chord` does.
    """
    old, size = path[-1], size_of(path)
    if np.array_equal(old, chord):
        return path
    trust = float(ease((np.linalg.norm(old) / size - 0.25) / 0.5)) if size and similar else 0.0
    if trust:
        scale = np.linalg.norm(chord) / np.linalg.norm(old)
        plane = plane_of(path) if len(old) == 3 else None
        if plane and abs(plane.normal @ (chord - old)) <= plane.tolerance:
            path = _carried_in_plane(path, chord, plane, trust, scale**trust)
        else:
            if len(old) == 3:
                # Turn about the vertical first, so that an arch over a table never becomes one under it.
                path = _turned(path, old * LEVEL, chord * LEVEL, trust * _levelness(old, chord))
            path = _turned(path, path[-1], chord, trust) * scale**trust
    return path + progress(path, clock=0.01)[:, None] * (chord - path[-1])


def _carried_in_plane(
    path: np.ndarray, chord: np.ndarray, plane: Plane, trust: float, scale: float
) -> np.ndarray:
    """`path` turned towards `chord` and scaled, both within `plane`."""
    local = path @ plane.axes.T
    flat = local[:, :2]
    target = plane.axes[:2] @ chord
    if plane.slope < STEEP:
        flat = _turned(flat, flat[-1], target, trust)
    elif flat[-1, 0] * target[0] < 0:
        flat = flat * [np.cos(np.pi * trust * _levelness(path[-1], chord)), 1]
    flat = _turned(flat, flat[-1], target, trust) * scale
    return np.column_stack([flat, local[:, 2]]) @ plane.axes


def _levelness(*chords: np.ndarray) -> float:
    """1 if all the chords have a clear heading, falling to 0 as one of them becomes vertical."""
    least = min(np.linalg.norm(chord[:2]) / (np.linalg.norm(chord) or 1) for chord in chords)
    return float(ease(2 * least))


def reoriented(
    quaternions: np.ndarray, first: np.ndarray, last: np.ndarray, along: np.ndarray, long_way: bool = False
) -> np.ndarray:
    """`quaternions` (samples, 4) made to begin at `first` and end at `last`, changing as `along` (samples,)
    rises from 0 to 1.

    The change at each end is a tipping, then a turn about the vertical, and the two are blended apart. So
    where the ends are only turned about the vertical, the tool keeps its demonstrated tilt throughout.
    It turns the shorter way round, unless `long_way` is set.
    """
    shown = _rotations(quaternions)
    changes = _rotations(np.array([first, last])) * shown[[0, -1]].inv()
    _, _, z, w = changes.as_quat().T
    headings = np.unwrap(2 * np.arctan2(z, w))
    if long_way:
        headings[1] -= np.copysign(2 * np.pi, headings[1] - headings[0])
    tips = (_about_vertical(-headings) * changes).as_rotvec()
    blend = np.column_stack([1 - along, along])
    turned = _about_vertical(blend @ headings) * Rotation.from_rotvec(blend @ tips) * shown
    return np.roll(turned.as_quat(), 1, axis=-1)


def _about_vertical(angles: np.ndarray) -> Rotation:
    return Rotation.from_rotvec(np.outer(angles, [0, 0, 1]))


def progress(path: np.ndarray, clock: float) -> np.ndarray:
    """How far along `path` each sample is, from 0 to 1: by time for the share `clock`, else by distance."""
    travelled = np.cumsum(np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1))
    share = np.linspace(0, 1, len(path))
    time = share**2 * (3 - 2 * share)
    return clock * time + (1 - clock) * travelled / travelled[-1] if travelled[-1] > 0 else time


def _turned(path: np.ndarray, source: np.ndarray, target: np.ndarray, share: float) -> np.ndarray:
    """Turn by `share` of the angle from `source` to `target`, in their plane."""
    if not (share and source.any() and target.any()):
        return path
    first = source / np.linalg.norm(source)
    if len(first) == 1:
        return path * np.cos(share * np.pi) if first @ target < 0 else path
    second = target - (first @ target) * first
    angle = share * np.arctan2(np.linalg.norm(second), first @ target)
    if np.linalg.norm(second) < 1e-9 * np.linalg.norm(target):
        axis = np.abs(first[:2]).argmin()
        second = np.eye(len(first))[axis] - first[axis] * first
    plane = np.array([first, second / np.linalg.norm(second)])
    change = np.array([[np.cos(angle) - 1, np.sin(angle)], [-np.sin(angle), np.cos(angle) - 1]])
    return path + path @ plane.T @ change @ plane


def to_tangent(quaternions: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Rotation vectors 2 log(anchor⁻¹ q), (..., 3). A quaternion's sign counts, so they reach a full turn."""
    relative = quaternions @ _left_product(anchor)
    sine = np.linalg.norm(relative[..., 1:], axis=-1, keepdims=True)
    return 2 * np.arctan2(sine, relative[..., :1]) * relative[..., 1:] / np.maximum(sine, 1e-12)


def from_tangent(vectors: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """The inverse of `to_tangent`."""
    half = np.linalg.norm(vectors, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(half), vectors / 2 * np.sinc(half / np.pi)], -1) @ _left_product(anchor).T


def matrices_of(quaternions: np.ndarray) -> np.ndarray:
    return _rotations(quaternions).as_matrix()


def quaternions_of(matrices: np.ndarray) -> np.ndarray:
    return np.roll(Rotation.from_matrix(matrices).as_quat(), 1, axis=-1)


def _rotations(quaternions: np.ndarray) -> Rotation:
    return Rotation.from_quat(np.roll(quaternions, -1, axis=-1))


def _left_product(quaternion: np.ndarray) -> np.ndarray:
    w, x, y, z = quaternion
    return np.array([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]])
