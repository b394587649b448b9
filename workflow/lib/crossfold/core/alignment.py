"""Arrays that are aligned for vectorised kernels."""

import numpy as np

ALIGNMENT_BYTES = 64  # a cache line


def copy_aligned(array: np.ndarray) -> np.ndarray:
    """Return a C-contiguous copy of `array` that starts at a cache line."""
    buffer = np.empty(array.nbytes + ALIGNMENT_BYTES, np.uint8)
    start = -buffer.ctypes.data % ALIGNMENT_BYTES
    copy = buffer[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[:] = array
    return copy
