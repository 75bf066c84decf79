"""Decorators for the functions that Numba compiles.

A kernel is compiled at its first call and cached on disk. It releases the interpreter's lock, so a learner's thread
runs beside it, and it divides by zero as NumPy does, without raising.
"""

from numba import njit

# Every liberty that speeds arithmetic up, but for the assumption that no value is infinite.
FAST_MATH = {"nnan", "nsz", "arcp", "contract", "afn", "reassoc"}

# Rounds exactly as the source is written.
kernel = njit(cache=True, nogil=True, error_model="numpy")
# May fuse a product and a sum into one instruction, which rounds once.
fused_kernel = njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
# The same, for one that is so short that calling it would show.
fused_inline = njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy", forceinline=True)
# May reorder arithmetic, so that loops vectorise. It must never meet a NaN.
fast_kernel = njit(cache=True, nogil=True, fastmath=FAST_MATH, error_model="numpy")
# A part of fast kernels, which is copied into each that calls it.
fast_inline = njit(inline="always", fastmath=FAST_MATH, error_model="numpy")
