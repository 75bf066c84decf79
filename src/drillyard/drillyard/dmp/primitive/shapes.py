"""Carries a path's shape to a new start and goal. A chord is the vector from a path's start to its end."""

import numpy as np

from drillyard.dmp.primitive.planes import Plane, plane_of
from drillyard.dmp.primitive.trajectory import ease, size_of

# In a plane steeper than this, a path has an upper side, which it keeps when it is reversed.
STEEP = np.radians(30)
# A chord shorter than the first share of the path's size says nothing of the path; from the second, all.
LOOP_CHORD = 0.25
OPEN_CHORD = 0.75
# A chord has a clear heading if its level part is this share of its length.
CLEAR_HEADING = 0.5
# A change of the ends is spread by distance, and by this little time, so that a pause stays a pause.
BLEND_TIME_WEIGHT = 0.01
PARALLEL_SINE = 1e-9
_WITHOUT_HEIGHT = np.array([1.0, 1.0, 0.0])


def progress(path: np.ndarray, time_weight: float) -> np.ndarray:
    """How far along `path` (samples, dimensions) each sample is, from 0 to 1.

    It is a mix: `time_weight` of the time that has passed, and the rest of the distance travelled.
    """
    steps = np.diff(path, axis=0, prepend=path[:1])
    travelled = np.cumsum(np.linalg.norm(steps, axis=1))
    share = np.linspace(0, 1, len(path))
    eased_time = share**2 * (3 - 2 * share)  # The smoothstep, which is flat at both ends.
    if travelled[-1] > 0:
        return time_weight * eased_time + (1 - time_weight) * travelled / travelled[-1]
    return eased_time


def carried(path: np.ndarray, chord: np.ndarray, similar: bool = True) -> np.ndarray:
    """`path` (samples, dimensions), which begins at the origin, made to end at `chord`.

    If `similar`, it is turned and scaled as a whole, as its own chord is. The nearer it is to a closed loop,
    the less its chord says about it, so the more it is only sheared, in step with the distance travelled.
    A flat path stays in its plane if `chord` does.
    """
    if np.array_equal(path[-1], chord):
        return path
    openness = _openness(path) if similar else 0.0
    if openness:
        path = _turned_and_scaled(path, chord, openness)
    remaining = chord - path[-1]
    return path + progress(path, BLEND_TIME_WEIGHT)[:, None] * remaining


def _openness(path: np.ndarray) -> float:
    """0 for a closed loop, rising to 1 for a path whose ends are far apart."""
    size = size_of(path)
    if not size:
        return 0.0
    chord_share = np.linalg.norm(path[-1]) / size
    return float(ease((chord_share - LOOP_CHORD) / (OPEN_CHORD - LOOP_CHORD)))


def _turned_and_scaled(path: np.ndarray, chord: np.ndarray, share: float) -> np.ndarray:
    """`path` after `share` of the similarity transform that takes its own chord to `chord`."""
    old_chord = path[-1]
    scale = (np.linalg.norm(chord) / np.linalg.norm(old_chord)) ** share
    if len(chord) == 3:
        plane = plane_of(path)
        if plane and abs(plane.normal @ (chord - old_chord)) <= plane.tolerance:
            return _turned_and_scaled_in_plane(path, chord, plane, share, scale)
        # Turn about the vertical first, so that an arch over a table never becomes one under it.
        level_share = share * _levelness(old_chord, chord)
        path = _turned(path, old_chord * _WITHOUT_HEIGHT, chord * _WITHOUT_HEIGHT, level_share)
    return _turned(path, path[-1], chord, share) * scale


def _turned_and_scaled_in_plane(
    path: np.ndarray, chord: np.ndarray, plane: Plane, share: float, scale: float
) -> np.ndarray:
    local = path @ plane.axes.T
    flat = local[:, :2]  # Level, and uphill.
    heights = local[:, 2]
    target = plane.axes[:2] @ chord
    is_reversed = flat[-1, 0] * target[0] < 0
    if plane.slope < STEEP:
        flat = _turned(flat, flat[-1], target, share)
    elif is_reversed:
        # Half a turn would put it upside down, so it is mirrored from left to right instead.
        mirroring = np.cos(np.pi * share * _levelness(path[-1], chord))
        flat = flat * [mirroring, 1]
    flat = _turned(flat, flat[-1], target, share) * scale
    return np.column_stack([flat, heights]) @ plane.axes


def _levelness(*chords: np.ndarray) -> float:
    """1 if all the chords have a clear heading, falling to 0 as one of them becomes vertical."""
    level_shares = [np.linalg.norm(chord[:2]) / (np.linalg.norm(chord) or 1) for chord in chords]
    return float(ease(min(level_shares) / CLEAR_HEADING))


def _turned(path: np.ndarray, source: np.ndarray, target: np.ndarray, share: float) -> np.ndarray:
    """`path` turned by `share` of the angle from the vector `source` to `target`, in their plane."""
    if not (share and source.any() and target.any()):
        return path
    along = source / np.linalg.norm(source)
    if len(along) == 1:
        # On a line, half a turn is a change of sign.
        return path * np.cos(share * np.pi) if along @ target < 0 else path

    across = target - (along @ target) * along
    angle = share * np.arctan2(np.linalg.norm(across), along @ target)
    if np.linalg.norm(across) < PARALLEL_SINE * np.linalg.norm(target):
        # Parallel vectors span no plane, so take the one that holds the x or the y axis.
        axis = np.abs(along[:2]).argmin()
        across = np.eye(len(along))[axis] - along[axis] * along
    plane_axes = np.array([along, across / np.linalg.norm(across)])
    cos = np.cos(angle)
    sin = np.sin(angle)
    change_in_plane = np.array([[cos - 1, sin], [-sin, cos - 1]])
    return path + path @ plane_axes.T @ change_in_plane @ plane_axes
