"""Seeds derived from the study's one seed."""

import zlib


def derive_seed(seed: int, *purpose: object) -> int:
    """Return a seed that depends only on `seed` and `purpose`, not on other jobs."""
    return zlib.crc32(repr((seed, *map(str, purpose))).encode()) >> 1
