"""Claims that one model beats or equals another, from a paper or a study file."""

from typing import NamedTuple

from crossfold.evaluation.query_results import MetricSelector
from crossfold.evaluation.runs import SectionOutline, UserClaim

USER_CLAIM_SOURCE = "study"  # in place of a paper's name
PRIMARY, SECONDARY, CONTROL = "primary", "secondary", "control"  # the families of claims
EQUIVALENCE_MARGIN = 0.2


class RobustnessCheck(NamedTuple):
    """An alternative test of a claim, such as another list length."""

    name: str
    subject: MetricSelector
    baseline: MetricSelector


class Claim(NamedTuple):
    """The hypothesis that `subject` exceeds `baseline` by more than the fraction `margin`."""

    name: str
    statement: str
    subject: MetricSelector
    baseline: MetricSelector
    margin: float = 0
    published: float | None = None
    is_hit_based: bool = True  # if so, a verdict needs MIN_HITS hits
    is_from_paper: bool = True
    robustness_checks: tuple[RobustnessCheck, ...] = ()  # besides those that every claim gets
    caveat: str = ""  # for the note of each of its rows
    is_comparable: bool = True  # False if only the paper's own data could test it
    family: str = SECONDARY  # Holm's correction covers one family of one paper
    within: float = EQUIVALENCE_MARGIN  # the largest gain or loss that is `equivalent`
    equals: bool = False  # if so, the hypothesis is that the gain lies within ±`within`


def build_user_claim(claim: UserClaim, outline: SectionOutline) -> Claim:
    metric = claim.metric or outline.metric
    subject = MetricSelector(claim.model, metric.k, metric.measure, claim.protocol, claim.group)
    details = [d for d in (f"by {claim.by:.1%}" * bool(claim.by), claim.group, claim.protocol) if d]
    details += [f"within {claim.within:.1%}"] if claim.within else []
    details += [str(metric)] if claim.metric else []
    statement = f"{claim.model} {'equals' if claim.equals else 'beats'} {claim.rival}"
    return Claim(
        "_".join([statement, *details]).replace(" ", "_"),
        ", ".join([statement, *details]),
        subject,
        subject._replace(model=claim.rival),
        claim.by,
        is_from_paper=False,
        family=PRIMARY if claim.primary else SECONDARY,
        within=claim.within or EQUIVALENCE_MARGIN,
        equals=bool(claim.equals),
    )
