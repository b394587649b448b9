"""Models that train by epoch on PyTorch, which is imported only when one is fitted."""

import os

# PyTorch reads this at its first allocation. Without huge pages, a fit whose tensors exceed 32 MB
# spends two fifths of its time in page faults.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
