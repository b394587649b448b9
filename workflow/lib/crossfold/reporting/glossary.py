"""The terms of the report. Each table explains those that it uses."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from crossfold.reporting.table import ReportTable


class Term(NamedTuple):
    name: str
    meaning: str
    pattern: str = ""  # a regular expression for its uses; by default `name` as a whole word

    def is_used_in(self, text: str) -> bool:
        if self.pattern:
            return bool(re.search(self.pattern, text))
        word = rf"(?<![\w-]){re.escape(self.name)}(?![\w-])"
        return self.name in text and bool(re.search(word, text))


def build_terms(meanings: Mapping[str, str]) -> list[Term]:
    return [Term(*pair) for pair in meanings.items()]


def find_terms(table: ReportTable, terms: Sequence[Term]) -> list[Term]:
    """Return those of `terms` that `table` uses."""
    headings = [*table.headings, *(heading for heading, _ in table.column_groups)]
    cells = {str(cell) for row in table.rows for cell in row}
    return select_terms([table.caption, *map(str, headings), *cells], terms)


def select_terms(texts: Iterable[str], terms: Sequence[Term]) -> list[Term]:
    text = "\n".join(texts)
    return [term for term in terms if term.is_used_in(text)]


VERDICT_TERMS = build_terms(
    {
        "supported": "The gain is above what the claim asserts, by more than luck explains.",
        "contradicted": "The test clearly says the opposite of the claim, or the model diverged.",
        "equivalent": "The two models clearly differ by less than the claim's margin of "
        "equivalence, which is ±20% unless it gives another.",
        "depends": "Another fair reading of the claim clearly gives the opposite verdict.",
        "inconclusive": "The data cannot tell. That is no evidence that the models are equal.",
        "not comparable": "Only the paper's own, unpublished data could test this figure.",
    }
)
LEAD_TERMS = [
    Term(
        "clear",
        "The lead over the second model is significant after Holm's correction for every "
        "comparison with a leader in this task.",
        r"\bclear:",
    ),
    Term("likely", "Its 95% interval excludes 0, but it fails that correction.", r"likely:"),
    Term("unclear", "Its 95% interval includes 0, or the data is too thin to test.", r"unclear:"),
]
METRIC_TERMS = [
    Term(f"{label}@k", meaning, rf"{label}@\d")
    for label, meaning in {
        "Precision": "The share of a list's first k answers that are true: its hits, over k.",
        "Recall": "The share of the true answers that are among a list's first k.",
        "F1": "The harmonic mean of mean precision and mean recall, in the first k answers.",
        "nDCG": "Hits in the first k, worth more near the top. A perfect list scores 1.",
        "MAP": "The precision at each hit in the first k, summed and divided by the true answers.",
        "MRR": "One over the rank of the first hit in the first k, or 0.",
        "Hit rate": "The share of lists with a true answer among their first k.",
    }.items()
]
TEST_TERMS = [
    Term("Gain", "The first score over the second, less 1: +10% is a tenth higher.", r"[Gg]ain\b"),
    Term(
        "[low, high]",
        "A 95% interval. It covers other users, items and any cut-offs, repeats or seeds, but not "
        "the luck of tuning. With under 5 users or 5 items there is none.",
        r"\[\S+, \S+\]",
    ),
    Term(
        "p",
        "How often equal models would differ this much by the luck of users, items and seeds.",
        r"(?m)^p$",
    ),
    Term(
        "Corrected p",
        "p after Holm's correction for the number of tests in its family, since one of many tests "
        "often passes by luck. Under 0.05 is significant.",
    ),
    Term(
        "p of equivalence",
        "The corrected p of two one-sided tests. Under 0.05, the gain is within the margin.",
    ),
    Term(
        "p over users only",
        "The field's usual paired t test, uncorrected. It asks only whether other users would "
        "agree, given these very items and fitted models, so it decides nothing here.",
    ),
    Term(
        "Detectable gain",
        "The true gain, beyond what the claim asserts, that this much data would show 80% of "
        "the time.",
    ),
    Term(
        "pooled",
        "Combined over the datasets by a random-effects model, in which those of one site count "
        "as related. Simulated data and robustness checks are left out.",
        r"(?m)^pooled|pooled over \d",
    ),
    Term("*", "Significantly better than the second-best model.", r"\d\*"),
    Term("†", "Significantly worse than the best model, after Holm's correction.", "†"),
    Term(
        "inf",
        "Infinite: the data sets no upper limit, as when the rival has almost no hits.",
    ),
    Term(
        "–",
        "No value. The model does not serve these users, lacks data that it needs, failed or "
        "diverged; or the data is too thin for a test; or the column does not apply, as when a "
        "verdict is already settled.",
        r"(?m)^–$",
    ),
]
DATA_TERMS = [
    Term("existing users", "Those with training interactions.", r"(?m)existing( users|$)"),
    Term("new users", "Those with none, known only from other data.", r"(?m)\bnew( users|$)"),
    *build_terms(
        {
            "unknown users": "Users with no training data.",
            "new items": "Items with no training data.",
            "stand-in": "Real data that replaces a paper's own, which is not public.",
            "simulated": "Generated data. It is no evidence on a paper's claim.",
            "robustness check": "A dataset that readers cannot rebuild. No pooled verdict uses it.",
            "sampled": "Each true item is ranked among a sample of items, which raises all scores.",
            "diverged": "The model's numbers overflowed, and it gave no lists.",
            "hits": "True answers among the first k of a list.",
            "slice": "A part of the test, by how much training data there was on the user or item.",
            "Control": "A model with one thing changed, to show what a gain comes from.",
        }
    ),
]
GENERAL_TERMS = [*VERDICT_TERMS, *LEAD_TERMS, *METRIC_TERMS, *TEST_TERMS, *DATA_TERMS]
