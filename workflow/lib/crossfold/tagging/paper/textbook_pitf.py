"""PITF with uniform negatives, as in the paper: a control for hard-negative training."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from crossfold.core.matrices import get_row_indices
from crossfold.core.settings import Count, NonNegative
from crossfold.tagging.folksonomy import Folksonomy
from crossfold.tagging.models.pitf import PITF, Factors, build_post_table
from crossfold.tagging.models.pitf_kernels import train_uniform_steps

ITERATION_EPOCHS = 100  # an iteration of Rendle's tool is 100 steps for each triple
PAPER_EPOCHS = 2000 * ITERATION_EPOCHS
BLOCK_STEPS = 2**13  # drawn at a time
MAX_FACTOR = 2.0**40  # scores of such factors still fit float32


@dataclass(kw_only=True, eq=False)
class TextbookPITF(PITF):
    """PITF in which each step draws a triple and one uniform negative tag.

    The `rate` and `penalty` are the defaults of Rendle's tool, and `negatives` is unused.

    Args:
        epochs: The number of steps for each triple. The paper takes 200,000.
        max_steps: The limit on the total number of steps, or None for no limit.
    """

    epochs: Count = 2000
    rate: NonNegative = 0.1
    penalty: NonNegative = 0.0
    max_steps: Count | None = None

    search = {}
    paper_settings = {}
    __slots__ = ("training_cost",)  # for `FitResult.cost`; as a slot it is not saved

    def _train_factors(self, factors: Factors, data: Folksonomy, rng: np.random.Generator) -> None:
        tag_codes = data.post_tags.indices.astype(np.uint32)
        posts = build_post_table(data)[get_row_indices(data.post_tags)]
        triples = np.column_stack([posts, tag_codes])
        step_count = self.epochs * len(triples)
        step_count = min(step_count, self.max_steps or step_count)
        epochs = step_count / len(triples)
        self.training_cost = {"paper_step_fraction": epochs / PAPER_EPOCHS}
        # Above this margin, all of a triple's steps together are under a quarter of one full step.
        max_margin = math.inf if self.penalty else math.log(4 * epochs)
        constants = np.array([self.rate, self.penalty, max_margin], np.float32)
        for iteration_steps in _split_count(step_count, ITERATION_EPOCHS * len(triples)):
            for block_steps in _split_count(iteration_steps, BLOCK_STEPS):
                draws = rng.bit_generator.random_raw((block_steps, 1)).view(np.uint32)
                train_uniform_steps(*factors, tag_codes, triples, draws, *constants)
            self._rescale_factors()

    def _rescale_factors(self) -> None:
        """Scale all factors down to MAX_FACTOR: with no penalty they can grow exponentially.

        At that size the sigmoid is a step function, so a common scale changes no later update.
        """
        matrices = self.user_factors, self.item_factors, self.tag_factors
        if MAX_FACTOR < (largest := max(abs(matrix).max() for matrix in matrices)) < math.inf:
            for matrix in matrices:
                matrix *= MAX_FACTOR / largest


def _split_count(total: int, size: int) -> Iterator[int]:
    """Yield parts of at most `size` that add up to `total`."""
    return (min(size, total - start) for start in range(0, total, size))
