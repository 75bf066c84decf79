"""Orientations as unit quaternions, w first, and their map to the flat space in which a DMP can move."""

import numpy as np
from scipy.spatial.transform import Rotation

_TINY_SINE = 1e-12


def matrices_of(quaternions: np.ndarray) -> np.ndarray:
    """Rotation matrices (..., 3, 3) of `quaternions` (..., 4)."""
    return _to_scipy(quaternions).as_matrix()


def quaternions_of(matrices: np.ndarray) -> np.ndarray:
    """Quaternions (..., 4) of rotation `matrices` (..., 3, 3)."""
    return _from_scipy(Rotation.from_matrix(matrices))


def to_tangent(quaternions: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Rotation vectors 2 log(anchor⁻¹ q), (..., 3). A quaternion's sign counts, so they reach a full turn."""
    relative = quaternions @ _left_product(anchor)
    cosine = relative[..., :1]  # Of half the angle.
    vector_part = relative[..., 1:]
    sine = np.linalg.norm(vector_part, axis=-1, keepdims=True)
    return 2 * np.arctan2(sine, cosine) * vector_part / np.maximum(sine, _TINY_SINE)


def from_tangent(vectors: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """The inverse of `to_tangent`: quaternions anchor exp(v / 2), (..., 4)."""
    half_angle = np.linalg.norm(vectors, axis=-1, keepdims=True) / 2
    vector_part = vectors / 2 * np.sinc(half_angle / np.pi)
    relative = np.concatenate([np.cos(half_angle), vector_part], axis=-1)
    return relative @ _left_product(anchor).T


def reoriented(
    quaternions: np.ndarray, first: np.ndarray, last: np.ndarray, along: np.ndarray, long_way: bool = False
) -> np.ndarray:
    """`quaternions` (samples, 4) made to begin at `first` and end at `last`.

    The change at each end is a tipping, then a turn about the vertical, and the two are blended apart as
    `along` (samples,) rises from 0 to 1. So where the ends are only turned about the vertical, the tool keeps
    its demonstrated tilt throughout. It turns the shorter way round, unless `long_way` is set.
    """
    shown = _to_scipy(quaternions)
    end_changes = _to_scipy(np.array([first, last])) * shown[[0, -1]].inv()
    _, _, z, w = end_changes.as_quat().T
    headings = np.unwrap(2 * np.arctan2(z, w))
    if long_way:
        headings[-1] -= np.copysign(2 * np.pi, headings[-1] - headings[0])
    tippings = (_about_vertical(-headings) * end_changes).as_rotvec()

    blend = np.column_stack([1 - along, along])
    return _from_scipy(_about_vertical(blend @ headings) * Rotation.from_rotvec(blend @ tippings) * shown)


def _about_vertical(angles: np.ndarray) -> Rotation:
    return Rotation.from_rotvec(np.outer(angles, [0, 0, 1]))


def _to_scipy(quaternions: np.ndarray) -> Rotation:
    return Rotation.from_quat(np.roll(quaternions, -1, axis=-1))  # SciPy puts w last.


def _from_scipy(rotations: Rotation) -> np.ndarray:
    return np.roll(rotations.as_quat(), 1, axis=-1)


def _left_product(quaternion: np.ndarray) -> np.ndarray:
    """The matrix (4, 4) that takes any q to the product of `quaternion` and q."""
    w, x, y, z = quaternion
    return np.array([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]])
