"""Prefetch hints for kernels. They change no result, so numba's cache may miss edits here."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, njit, types
from numba.extending import intrinsic

PREFETCH_DISTANCE = 8  # in loop iterations
CACHE_LINE_BYTES = 64


@intrinsic
def prefetch_address(typing_context: Any, address: Any) -> Any:
    """Prefetch the cache line at `address`. It cannot fault."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
        hint_type = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], hint_type)
        read, locality, data_cache = int32(0), int32(3), int32(1)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), read, locality, data_cache])

    return types.void(address), generate_code


# The interpreter cannot call an intrinsic.
if config.DISABLE_JIT:  # type: ignore[attr-defined]
    prefetch_address = lambda address: None  # type: ignore[assignment]  # noqa: E731


@njit(inline="always")
def prefetch_element(values: np.ndarray, index: int) -> None:
    """Prefetch the two cache lines that start at `values[index]`."""
    address = np.intp(values.ctypes.data) + values.itemsize * np.intp(index)
    prefetch_address(address)  # type: ignore[call-arg]
    prefetch_address(address + CACHE_LINE_BYTES)  # type: ignore[call-arg]


@njit(inline="always")
def prefetch_row(matrix: np.ndarray, row: int) -> None:
    """Prefetch a row of the dense, C-contiguous `matrix`."""
    size = matrix.strides[0]
    start = np.intp(matrix.ctypes.data) + size * np.intp(row)
    for offset in range(0, size + CACHE_LINE_BYTES - 1, CACHE_LINE_BYTES):
        prefetch_address(start + offset)  # type: ignore[call-arg]


@njit(inline="always")
def prefetch_sparse_row(matrix: tuple[np.ndarray, ...], rows: np.ndarray, position: int) -> None:
    """Prefetch the row of the CSR `matrix` that a loop over `rows` reaches after `position`."""
    start = matrix[0][rows[min(position + PREFETCH_DISTANCE, len(rows) - 1)]]
    prefetch_element(matrix[1], start)
    prefetch_element(matrix[2], start)
