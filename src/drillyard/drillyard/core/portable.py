"""For the few kernels that a robot's own computer runs, where Numba may not be installed."""

from collections.abc import Callable

try:
    from drillyard.core import kernels

    HAS_NUMBA = True
except ImportError:
    HAS_NUMBA = False


def portable_kernel(function: Callable) -> Callable:
    """Compiled if Numba is there. Give it memoryviews, which plain Python reads far quicker than arrays."""
    return kernels.kernel(function) if HAS_NUMBA else function
