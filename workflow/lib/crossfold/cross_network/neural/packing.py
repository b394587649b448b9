"""Batches of sequences without padding."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class PackedBatch(NamedTuple):
    """The tokens of several windows, end to end.

    Only attention needs a rectangle: a grid of cells, in which short windows share a row.
    """

    rows: np.ndarray  # [tokens]: the index of each token's interaction
    positions: np.ndarray  # [tokens]: the distance from the end of its window
    cells: np.ndarray  # [tokens]: its flat index in the grid
    grid: np.ndarray  # [grid rows, width]: each cell's token, or 0 if it is unused
    grid_windows: np.ndarray  # [grid rows, width]: each cell's window, or -1


def cut_windows(offsets: np.ndarray, max_length: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the ends and lengths of windows that cover every row but each user's last."""
    input_counts = (np.diff(offsets) - 1).clip(0)
    users, indices = _enumerate_ranges(-(-input_counts // max_length))
    skipped = indices * max_length
    return offsets[users + 1] - 1 - skipped, (input_counts[users] - skipped).clip(max=max_length)


def iter_batches(lengths: np.ndarray, batch_size: int) -> Iterator[np.ndarray]:
    """Yield the indices of consecutive windows with about `batch_size` tokens, longest first."""
    batch_count = max(1, round(lengths.sum() / batch_size))
    batches = (lengths.cumsum() - lengths) * batch_count // max(lengths.sum(), 1)
    for windows in np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(batches)) + 1):
        if len(windows):
            yield windows[np.argsort(-lengths[windows], kind="stable")]


def pack_windows(ends: np.ndarray, lengths: np.ndarray) -> PackedBatch:
    """Fill grid rows as wide as the longest window, by next fit."""
    width, next_cell, first_cells = int(lengths.max()), 0, []
    for length in lengths.tolist():
        if next_cell % width + length > width:
            next_cell += -next_cell % width
        first_cells.append(next_cell)
        next_cell += length
    windows, indices = _enumerate_ranges(lengths)
    cells, positions = np.array(first_cells)[windows] + indices, lengths[windows] - 1 - indices
    shape = -(-next_cell // width), width
    grid, grid_windows = np.zeros(shape, np.int64), np.full(shape, -1)
    grid.flat[cells], grid_windows.flat[cells] = np.arange(len(cells)), windows
    return PackedBatch(ends[windows] - 1 - positions, positions, cells, grid, grid_windows)


def _enumerate_ranges(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs (i, j) for each j in `range(counts[i])`, as two arrays."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
