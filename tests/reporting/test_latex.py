"""The comparison table fits a two-column page, whatever its size."""

import shutil
from itertools import product

import pandas as pd
import pytest

from crossfold.reporting.latex import format_latex
from crossfold.reporting.table import MarkedValue, ReportTable
from support import run


def build_comparison(models, datasets, measures):
    grid = {("", "Model"): [f"proposed_as_printed_{n}" for n in range(models)]}
    for dataset, k in product(range(datasets), range(measures)):
        column = f"MovieLens-{dataset} (stand-in), random_post", f"Precision@{10 + k}"
        grid[column] = [
            MarkedValue("0.0123", True, "*"),
            *[MarkedValue("0.0100", mark="†")] * (models - 1),
        ]
    return ReportTable("Caption", pd.DataFrame(), pd.DataFrame(grid))


def test_format_latex_narrow_table_takes_one_column():
    narrow = build_comparison(3, 1, 1).formatted.rename(
        columns={"MovieLens-0 (stand-in), random_post": "a"}
    )
    assert format_latex(ReportTable("", narrow, narrow)).startswith("\\begin{table}\n")
    assert format_latex(build_comparison(3, 2, 2)).startswith("\\begin{table*}\n")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_format_latex_every_size_fits_page(tmp_path):
    sizes = [(2, 1, 1), (4, 2, 3), (14, 10, 1), (14, 6, 3), (3, 1, 12)]
    tables = [format_latex(build_comparison(*size), f"t{n}") for n, size in enumerate(sizes)]
    for table, (models, datasets, measures) in zip(tables, sizes, strict=True):
        assert table.count("0.01") == models * datasets * measures
    body = "\\clearpage\n".join(tables)
    document = rf"\documentclass[twocolumn]{{article}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document)
    log = run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"], tmp_path)
    assert "Overfull" not in log.stdout
    assert "too large" not in log.stdout
