"""Fallback fonts for figures. A character that no font has is written as an escape."""

from contextlib import suppress
from functools import cache
from typing import Any

from fontTools.subset import Options
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

MISSING_FONT_NOTE = (
    "Characters shown as \\u… are in no installed font. Install one, such as Noto Sans CJK."
)

# A PDF positions each glyph itself, and subsetting these font tables takes a fifth of its time.
getattr(Options, "_drop_tables_default", []).extend(["GSUB", "GPOS", "GDEF", "MATH", "kern"])


def add_fallback_fonts(figure: Figure) -> dict[Any, int]:
    """Add installed fonts for characters that the default lacks. Return rcParams for saving."""
    axes = [axis for panel in figure.axes for axis in (panel.xaxis, panel.yaxis)]
    labels = {axis: [label.get_text() for label in axis.get_ticklabels()] for axis in axes}
    texts = [text for text in figure.findobj(Text) if text.get_visible()]
    missing = {ord(character) for text in texts for character in text.get_text()} - {ord("\n")}
    missing -= _read_code_points(font_manager.findfont(font_manager.FontProperties()))
    if not missing:
        return {}
    families = []
    while missing and (path := _find_best_font(missing)):
        font_manager.fontManager.addfont(path)  # matplotlib's own list misses a recent install
        families.append(FT2Font(path).family_name)
        missing -= _read_code_points(path)
    escapes = {code: chr(code).encode("unicode_escape").decode() for code in missing}
    for text in texts:
        text.set_fontfamily([*text.get_fontfamily(), *families])
        text.set_text(text.get_text().translate(escapes))
    for axis, names in labels.items():
        if (escaped := [name.translate(escapes) for name in names]) != names:
            axis.set_ticks(axis.get_ticklocs(), escaped)
    if missing:
        figure.suptitle(f"{figure.get_suptitle()}\n{MISSING_FONT_NOTE}".strip(), wrap=True)
    return {"pdf.fonttype": 3} if families else {}  # type 42 cannot hold every kind of font


def _find_best_font(code_points: set[int]) -> str | None:
    """Return the font with most of `code_points`. A tie goes to a regular sans-serif font."""
    scores = {
        path: (count, "sans" in path.lower(), "regular" in path.lower())
        for path in sorted(font_manager.findSystemFonts())
        if (count := len(code_points & _read_code_points(path)))
    }
    return max(scores, key=scores.__getitem__, default=None)


@cache
def _read_code_points(path: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):  # not every file that the system lists is a valid font
        font = FT2Font(path)
        is_placeholder = "LastResort" in font.postscript_name  # it draws a box for any character
        if font.scalable and not is_placeholder:
            return frozenset(font.get_charmap())
    return frozenset()
