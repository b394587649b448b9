"""The cross-network paper's claims, and its published values."""

from collections.abc import Iterator
from functools import partial

from crossfold.cross_network.experiments import EXPERIMENTS
from crossfold.evaluation.claims import CONTROL, PRIMARY, Claim, RobustnessCheck
from crossfold.evaluation.query_results import MetricSelector

PAPER_LIST_LENGTHS = (5, 10, 20, 50)  # the lengths of the paper's Section 6.3
BASELINES = {
    "existing": ["timepop", "tbknn", "timemf", "unified", "acnrs"],
    "new": ["timepop", "unified", "acnrs"],
}
# Models that the paper does not have, by the group that they serve.
LATER_BASELINES = {"existing": ["cmf", "emcdr", "sasrec"], "new": ["cmf", "emcdr"]}
CROSS_NETWORK_MODELS = ("acnrs", "unified", "proposed")
PUBLISHED_TABLE_2 = {
    "diversity": {"timepop": 0.6823, "timemf": 0.6686, "unified": 0.7265, "proposed": 0.7423},
    "novelty": {"timepop": 0.0159, "timemf": 0.0151, "unified": 0.0187, "proposed": 0.0209},
}
# The paper's text swaps the last two; these follow from its Table 2.
GAINS_OVER_UNIFIED = {"f1": 0.094, "diversity": 0.022, "novelty": 0.118}
SECTION_3_CLAIMS = {
    "overlap": ("Target interests that also show on the source (Eq. 1), mean", 0.26),
    "overlap_80th_percentile": ("The same overlap, which 80% of users have at most", 0.43),
    "overlap_20th_percentile": ("The same overlap, which 80% of users have at least", 0.43),
    "consecutive_overlap": ("Overlap of a user's consecutive target intervals", 0.12),
    "topics_80_biased": ("Topics that lean 80% or more to one network", 0.21),
    "topics_70_biased": ("Topics that lean 70% or more to one network", 0.43),
}
CONTROL_CLAIMS = [  # the rival of `proposed`, the claim's name and its statement
    ("unified_decay", "beats_unified_decay", "Control: proposed beats unified_decay"),
    ("proposed_shuffled", "own_posts_help", "Control: a user's own posts help"),
]
# The column that holds each measure. No list has a training item, so Eq. 14 equals recall.
MEASURE_COLUMNS = {"f1": "f1", "diversity": "diversity", "novelty": "recall"}
COMPARATIVES = {"f1": "more accurate", "diversity": "more diverse", "novelty": "more novel"}
CAVEATS = {
    "diversity": "a dataset's interval does not cover the items that lists hold",
    "novelty": "Eq. 14 on lists without training items, where it equals recall",
}
# The abstract's three measures, and the single-network rival of each group: see docs/claims.md.
PRIMARY_CLAIMS = (
    "f1_over_unified",
    "diversity_over_unified",
    "novelty_over_unified",
    "beats_timemf_existing",
    "beats_timepop_new",
)


def list_paper_claims() -> list[Claim]:
    """Return the primary claims, the secondary ones, and those of the controls."""
    printed, timepop = MetricSelector("proposed_as_printed", 10), MetricSelector("timepop", 10)
    check = RobustnessCheck("t read as t/T", MetricSelector("proposed_scaled_time", 10), timepop)
    statement = "proposed_as_printed stays finite and beats timepop"
    claims = [
        Claim("works_as_printed", statement, printed, timepop, robustness_checks=(check,)),
        *_iter_unified_claims(),
        *_iter_ordering_claims(),
        *_iter_setup_claims(),
    ]
    by_name = {claim.name: claim for claim in claims}
    primary = [by_name.pop(name)._replace(family=PRIMARY) for name in PRIMARY_CLAIMS]
    controls = (_build_proposed_claim(*each, g) for each in CONTROL_CLAIMS for g in BASELINES)
    return [*primary, *by_name.values(), *(claim._replace(family=CONTROL) for claim in controls)]


def _build_proposed_claim(rival: str, name: str, statement: str, group: str) -> Claim:
    sides = MetricSelector("proposed", 10, group=group), MetricSelector(rival, 10, group=group)
    claim = Claim(f"{name}_{group}", f"{statement} for {group} users", *sides)
    return claim._replace(within=GAINS_OVER_UNIFIED["f1"]) if rival == "unified" else claim


def _build_measure_claim(
    measure: str, name: str, rivals: str, subject: MetricSelector, baseline: MetricSelector
) -> Claim:
    """A difference below the paper's gain over Unified in `measure` counts as equivalent."""
    return Claim(
        f"{measure}_over_{name}",
        f"proposed is {COMPARATIVES[measure]} than {rivals}",
        subject._replace(measure=MEASURE_COLUMNS[measure]),
        baseline._replace(measure=MEASURE_COLUMNS[measure]),
        is_hit_based=measure != "diversity",
        caveat=CAVEATS.get(measure, ""),
        within=GAINS_OVER_UNIFIED[measure],
    )


def _iter_unified_claims() -> Iterator[Claim]:
    """Only the direction of a gain can be tested on other data."""
    sides = [MetricSelector(model, PAPER_LIST_LENGTHS) for model in ("proposed", "unified")]
    for measure, gain in GAINS_OVER_UNIFIED.items():
        yield _build_measure_claim(measure, "unified", "unified", *sides)._replace(published=gain)


def _iter_ordering_claims() -> Iterator[Claim]:
    for group, rivals in BASELINES.items():
        for rival in *rivals, *LATER_BASELINES[group]:
            yield _build_proposed_claim(rival, f"beats_{rival}", f"proposed beats {rival}", group)
    for group, rivals in BASELINES.items():  # Section 6.3
        others = tuple(rival for rival in rivals if rival not in CROSS_NETWORK_MODELS)
        yield Claim(
            f"cross_network_best_{group}",
            f"All three cross-network models beat the single-network ones for {group} users",
            MetricSelector(CROSS_NETWORK_MODELS, 10, group=group, use_worst=True),
            MetricSelector(others, 10, group=group, use_best=True),
        )
        subject = MetricSelector("proposed", 10, group=group)
        best = subject._replace(model=tuple(rivals), use_best=True)
        for measure in "diversity", "novelty":
            label = f"all of the paper's baselines for {group} users"
            yield _build_measure_claim(measure, f"all_{group}", label, subject, best)


def _iter_setup_claims() -> Iterator[Claim]:
    select = partial(MetricSelector, "proposed", 10, "f1")  # takes the protocol
    statement = "Biweekly intervals beat monthly ones, on the same test period"
    yield Claim("biweekly_beats_monthly", statement, select("biweekly"), select("monthly"))
    longer, shorter = select("longer training"), select("shorter training")
    statement = "Training on 92% beats 83%, on the same test periods"
    yield Claim("92_8_beats_83_17", statement, longer, shorter)
    for number in EXPERIMENTS:
        subject = MetricSelector("proposed", 10, split=f"exp{number}")
        sides = subject, subject._replace(model="acnrs")
        yield Claim(f"beats_acnrs_exp{number}", f"proposed beats acnrs in Exp. {number}", *sides)
    yield Claim(
        "stable_near_60_topics",
        "proposed is as accurate with 8% more topics as with 8% fewer (60 ± 5)",
        MetricSelector("proposed_more_topics", 10),
        MetricSelector("proposed_fewer_topics", 10),
        within=GAINS_OVER_UNIFIED["f1"],
        equals=True,
    )
    for group in BASELINES:
        yield Claim(
            f"f1_peaks_at_5_{group}",
            f"F1 peaks at N = 5 for {group} users",
            MetricSelector("proposed", 5, group=group),
            MetricSelector("proposed", (10, 15, 20, 50), group=group, use_best=True),
            caveat="the peak follows how many test items a user has",
            is_comparable=False,
        )
