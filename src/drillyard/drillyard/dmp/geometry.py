"""Carries a shape to a new start and goal, and maps quaternions (w first) to and from a flat space."""

import numpy as np
from scipy.spatial.transform import Rotation

from drillyard.dmp.trajectory import ease, size_of


def carried(path: np.ndarray, chord: np.ndarray, similar: bool = True) -> np.ndarray:
    """`path` (samples, dimensions), which begins at the origin, made to end at `chord`.

    If `similar`, it is turned and scaled as a whole, as its own chord is. The nearer it is to a closed loop,
    the less its chord says about it, so the more it is only sheared, in step with the distance travelled.
    """
    old, size = path[-1], size_of(path)
    if np.array_equal(old, chord):
        return path
    trust = float(ease((np.linalg.norm(old) / size - 0.25) / 0.5)) if size and similar else 0.0
    if trust:
        scale = np.linalg.norm(chord) / np.linalg.norm(old)
        if len(old) == 3:
            # Turn about the vertical first, so that an arch over a table never becomes one under it.
            level = min(np.linalg.norm(v[:2]) / (np.linalg.norm(v) or 1) for v in (old, chord))
            path = _turned(path, old * [1, 1, 0], chord * [1, 1, 0], trust * float(ease(2 * level)))
        path = _turned(path, path[-1], chord, trust) * scale**trust
    return path + progress(path, clock=0.01)[:, None] * (chord - path[-1])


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
    return Rotation.from_quat(np.roll(quaternions, -1, axis=-1)).as_matrix()


def quaternions_of(matrices: np.ndarray) -> np.ndarray:
    return np.roll(Rotation.from_matrix(matrices).as_quat(), 1, axis=-1)


def _left_product(quaternion: np.ndarray) -> np.ndarray:
    w, x, y, z = quaternion
    return np.array([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]])
