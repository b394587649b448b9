"""The FoldCons paper's claims, their robustness checks, and the claims of their controls."""

from collections.abc import Mapping

from crossfold.evaluation.claims import CONTROL, PRIMARY, SECONDARY, Claim, RobustnessCheck
from crossfold.evaluation.query_results import MetricSelector

PAPER_K = 5  # its claims are judged on F1@5
NEGLIGIBLE_CHANGE = 0.01  # of F1: re-ranking moves it by a few percent at most
ONE_SIDED_FORMS = {"users_only": "PCM of users only", "items_only": "PCM of items only"}
RAW_FORMS = {"foldcons": "raw", "adapted": "adapted_raw"}  # they exist only for log scores
TEXTBOOK_MODEL = "pitf_textbook"
TRAINING_CAVEAT = f"rests on our training of PITF; {TEXTBOOK_MODEL} has the paper's algorithm"


def list_paper_claims(step_fractions: Mapping[str, float]) -> list[Claim]:
    """`step_fractions` is the share of the paper's steps that TEXTBOOK_MODEL took, by dataset."""
    caveat = "" if step_fractions else TRAINING_CAVEAT
    plain = MetricSelector("strec", PAPER_K, rerank="foldcons")
    claims = {
        PRIMARY: [
            _build_claim("improves_strec", "Adapted FoldCons improves strec", "strec", "adapted"),
            _build_claim("improves_pitf", "Plain FoldCons improves pitf", "pitf", "foldcons"),
            _build_textbook_claim(step_fractions),
            _build_claim(
                "adapted_beats_plain",
                "On strec, adapted FoldCons beats plain FoldCons",
                *("strec", "adapted", "foldcons"),
            ),
        ],
        SECONDARY: [
            Claim(
                "plain_lowers_strec",
                "strec is better without plain FoldCons than with it",
                *(plain._replace(rerank=None), plain),
            ),
            _build_claim(
                "adapted_keeps_pitf",
                "Adapted FoldCons does not lower pitf's F1@5 (by over 1%)",
                *("pitf", "adapted"),
            )._replace(margin=-NEGLIGIBLE_CHANGE),
        ],
        CONTROL: [
            _build_claim(
                "pcm_beats_noise",
                "Control: in adapted FoldCons on strec, the confidence measure beats noise",
                *("strec", "adapted", "noise_adapted"),
            ),
            _build_claim(
                "pcm_beats_own_tags",
                "Control: on strec, adapted FoldCons beats doubling the user's own tags",
                *("strec", "adapted", "own_tags"),
            ),
        ],
    }
    return [
        claim._replace(
            family=family,
            within=NEGLIGIBLE_CHANGE,
            caveat=caveat if claim.subject.model == "pitf" else claim.caveat,
        )
        for family, members in claims.items()
        for claim in members
    ]


def _build_claim(
    name: str, statement: str, model: str, rerank: str, baseline_rerank: str | None = None
) -> Claim:
    """Compare two re-rankings of `model`, with the other forms of `rerank` as robustness checks."""
    subject = MetricSelector(model, PAPER_K, rerank=rerank)
    baseline = subject._replace(rerank=baseline_rerank)
    prefix = "adapted_" if rerank == "adapted" else ""
    checks = [
        RobustnessCheck(label, subject._replace(rerank=prefix + form), baseline)
        for form, label in ONE_SIDED_FORMS.items()
    ]
    if model == "pitf":
        raw = subject._replace(rerank=RAW_FORMS[rerank])
        textbook = (side._replace(model=TEXTBOOK_MODEL) for side in (raw, baseline))
        checks.append(RobustnessCheck("raw scores", raw, baseline))
        checks.append(RobustnessCheck("textbook training, raw scores", *textbook))
    return Claim(name, statement, subject, baseline, robustness_checks=tuple(checks))


def _build_textbook_claim(step_fractions: Mapping[str, float]) -> Claim:
    """Unpenalised scores lie so far apart that doubling exp(score) seldom reorders a list."""
    baseline = MetricSelector(TEXTBOOK_MODEL, PAPER_K)
    check = RobustnessCheck("exponentiated scores", baseline._replace(rerank="foldcons"), baseline)
    return Claim(
        "improves_pitf_textbook",
        f"Plain FoldCons on raw scores improves {TEXTBOOK_MODEL}",
        baseline._replace(rerank="raw"),
        baseline,
        robustness_checks=(check,),
        caveat=_describe_step_fractions(step_fractions),
    )


def _describe_step_fractions(fractions: Mapping[str, float]) -> str:
    shares = {dataset: f"{100 * fraction:.3g}%" for dataset, fraction in fractions.items()}
    if len(distinct := set(shares.values())) > 1:
        distinct = {", ".join(f"{share} on {dataset}" for dataset, share in shares.items())}
    return "".join(f"share of the paper's training steps: {text}" for text in distinct)
