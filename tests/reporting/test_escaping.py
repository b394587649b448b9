import csv
import io
import shutil

import pandas as pd
import pytest

from crossfold.reporting.formats import format_csv, format_markdown
from crossfold.reporting.glossary import Term
from crossfold.reporting.html import (
    CollapsedBlock,
    CopyBlock,
    Heading,
    Selector,
    TermScope,
    WarningBlock,
    render_page,
)
from crossfold.reporting.labels import format_dataset_label
from crossfold.reporting.latex import format_latex
from crossfold.reporting.style import create_figure, write_figures
from crossfold.reporting.table import Cell, ReportTable
from support import outline, run

SPECIAL_TEXTS = [
    "<b>x</b> & y",
    r"$\nope{ 100% #1_a^b~",
    "[1] a|b",
    "*",
    "=1+1",
    "@x",
    "-2+3",
    " +x",
    "a\nb",
]
FRAME = pd.DataFrame({"<b>head": SPECIAL_TEXTS, "gain": -0.5})
TABLE = ReportTable("<b>50% of {x}", FRAME, FRAME)


def test_format_csv_escapes_formulas_and_not_numbers():
    rows = list(csv.reader(io.StringIO(format_csv(FRAME))))[1:]
    escaped = ["'=1+1", "'@x", "'-2+3", "' +x"]
    assert [row[0] for row in rows] == [*SPECIAL_TEXTS[:4], *escaped, "a\nb"]
    assert {row[1] for row in rows} == {"-0.5"}
    assert format_csv(pd.DataFrame({"id": ["-5", "007", "NA"]})) == "id\n-5\n007\nNA\n"


def test_render_page_escapes_every_block():
    blocks = [
        TermScope([Term("<b>", "<b>")], [TABLE]),
        CollapsedBlock("<b>", [TABLE], [Cell("<b>", "<b>")]),
        Selector("<b>", {"<b>": [CollapsedBlock("<b>", [CopyBlock("<b>", "<b>")])]}),
        {"<b>": "<b>"},
        Heading("<b>"),
        WarningBlock("<b>"),
        "<b>",
    ]
    page = render_page("<b>", {"<b>": blocks}, subtitle="<b>")
    assert "<b>" not in page
    assert "&lt;b&gt;x&lt;/b&gt; &amp; y" in page


def test_format_markdown_escapes_pipes():
    lines = format_markdown(TABLE).splitlines()[2:]
    assert [line.replace("\\|", "").count("|") for line in lines] == [3] * (len(SPECIAL_TEXTS) + 2)
    assert r"\<b\>x\</b\> \& y" in lines[2]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_format_latex_compiles_special_characters(tmp_path):
    document = rf"\documentclass{{article}}\begin{{document}}{format_latex(TABLE)}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document)
    run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"], tmp_path)
    assert (tmp_path / "paper.pdf").exists()


def test_write_figures_does_not_parse_math(tmp_path):
    write_figures([("figure", create_figure(r"$\nope$")[0])], tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["figure.pdf", "figure.png"]


def test_format_dataset_label_appends_kind():
    kinds = {"a": "simulated", "b": "stand-in", "c-standin": "stand-in", "d": "real"}
    labels = [format_dataset_label(name, outline(kinds)) for name in kinds]
    assert labels == ["a (simulated)", "b (stand-in)", "c-standin", "d"]
