import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from crossfold.reporting.fonts import MISSING_FONT_NOTE
from crossfold.reporting.style import create_figure, write_figures

pytestmark = pytest.mark.filterwarnings("error:Glyph")  # matplotlib's warning for a missing glyph


def write_font(characters, path):
    """Write a font that draws each of `characters` as a triangle, and return its path."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((250, 500))
    pen.lineTo((500, 0))
    pen.closePath()
    names, font = [".notdef", "triangle"], FontBuilder(1000)
    font.setupGlyphOrder(names)
    font.setupCharacterMap(dict.fromkeys(map(ord, characters), "triangle"))
    font.setupGlyf(dict.fromkeys(names, pen.glyph()))
    font.setupHorizontalMetrics(dict.fromkeys(names, (600, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": path.stem, "styleName": "Regular", "psName": path.stem})
    font.setupOS2()
    font.setupPost()
    font.save(path)
    return str(path)


@pytest.mark.parametrize(("installed", "expected"), [("東京", "東京"), ("東", r"東\u4eac")])
def test_write_figures_uses_fallback_font_or_escapes(tmp_path, monkeypatch, installed, expected):
    font = write_font(installed, tmp_path / f"Triangles{len(installed)}.ttf")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [font, __file__])
    figure, (panel,) = create_figure("On 東京", height=1)
    panel.barh(["東京", "plain"], [1, 2], label="東京")
    legend = figure.legend()
    write_figures([("names", figure)], tmp_path)
    assert [label.get_text() for label in panel.get_yticklabels()] == [expected, "plain"]
    assert legend.get_texts()[0].get_text() == expected
    assert figure.get_suptitle() == f"On {expected}" + f"\n{MISSING_FONT_NOTE}" * (
        installed != "東京"
    )
