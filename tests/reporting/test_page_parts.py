"""The cells, terms and references behind the page."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from crossfold.reporting.cells import build_gain_cells
from crossfold.reporting.citations import read_references
from crossfold.reporting.glossary import GENERAL_TERMS, find_terms
from crossfold.reporting.tables import build_text_table
from crossfold.tagging.paper.glossary import VARIANT_TERMS
from crossfold.tagging.paper.task_report import FoldConsReport
from crossfold.tagging.paper.variants import CONTROL_VARIANTS, VARIANTS
from support import MODELS

# The project's own models, and those too plain to have a source.
UNCITED_MODELS = {"ranker", "content", "popular", "text_knn", "text_match"}


def test_read_references_covers_every_builtin_model():
    cited = {name for reference in read_references().values() for name in reference["cited_for"]}
    names = {n for task in MODELS.values() for n, model in task.items() if not model.control}
    assert names - cited == UNCITED_MODELS


def test_find_terms_returns_only_used_terms():
    table = build_text_table("nDCG@10", [("inconclusive", "–"), ("unsupported", "1")], ["a", "p"])
    names = [term.name for term in find_terms(table, GENERAL_TERMS)]
    assert names == ["inconclusive", "nDCG@k", "p", "–"]


def test_find_terms_tells_foldcons_variants_apart():
    assert VARIANT_TERMS.keys() == {*VARIANTS, *CONTROL_VARIANTS, "raw"}
    table = build_text_table("Adapted FoldCons improves strec", [], ["Dataset"])
    names = [term.name for term in find_terms(table, FoldConsReport.paper_terms)]
    assert names == ["PCM", "Plain FoldCons", "Adapted FoldCons"]


@given(st.lists(st.lists(st.floats(-1, np.inf), min_size=3, max_size=3).map(sorted), min_size=1))
def test_build_gain_cells_keeps_bars_ordered_and_inside(intervals):
    rows = pd.DataFrame(intervals, columns=["low", "gain", "high"])
    for cell in build_gain_cells(rows, "gain"):
        assert 0 <= cell.bar.low <= cell.bar.value <= cell.bar.high <= 100
        assert cell.bar.reference == 50
