"""The error rates and the power of the verdicts, Holm's correction included, on simulated results.

python -m benchmarks.power [RESULTS] [--studies N]

RESULTS is a finished study of the cross-network paper's experiments, whose lists are resampled.
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.power_envelope import compute_power_envelope
from benchmarks.power_generators import HitGenerator, ListGenerator, ResultResampler
from crossfold.evaluation.claims import EQUIVALENCE_MARGIN
from crossfold.evaluation.jackknife import CONFIDENCE_LEVEL, Estimate
from crossfold.evaluation.verdicts import Row, assign_verdicts, compare_estimates, pool_comparisons

# As the cross-network paper's primary claims. The others are null, the worst case for power.
FAMILY_SIZE = 5
TARGET_FAMILY_SIZES = (1, 4, FAMILY_SIZE)  # FoldCons has four primary claims
# The standard deviation of ln(A / B) between sites at which 80% power at +20% is the target.
TARGET_HETEROGENEITY = 0.05
HETEROGENEITIES = (0, TARGET_HETEROGENEITY, 0.1, 0.3)
GAINS = (0, 0.2, 0.5, 1, -EQUIVALENCE_MARGIN)
CONGRESS_LIKE = "Congress-like lists, ten seeds"
CONGRESS_FACTOR = 3  # the targets rest on the congress rows, so these get more studies
GENERATORS: dict[str, HitGenerator | ListGenerator] = {
    CONGRESS_LIKE: ListGenerator(),
    "Congress-like lists, three seeds": ListGenerator(seeds=3),
    "Personal lists against one list for all": ListGenerator(seeds=3, taste_weights=(1.5, 0)),
    "Few hits": HitGenerator(500, 2000, 3000, 60, 0.8),
    "Few hits, nearly the same": HitGenerator(500, 2000, 3000, 30, 0.8, overlap=0.97),
    "Ten items carry most hits": HitGenerator(250, 2000, 6000, 700, 1.3),
    "Ten items, six noisy cut-offs": HitGenerator(250, 2000, 2000, 250, 1.3, 6, fit_noise=0.1),
    "Many hits": HitGenerator(1500, 2000, 5000, 1500, 0.3),
    "Many hits, two noisy repeats": HitGenerator(1500, 2000, 5000, 1500, 0.3, 2, fit_noise=0.05),
    "Many hits, three noisy seeds": HitGenerator(1500, 2000, 5000, 1500, 0.3, 3, 0.3, 0.05, True),
}
SUBJECT, RIVALS = "proposed", ("timepop", "tbknn", "timemf", "unified")
RESAMPLED_LABEL = "Resampled {}, `{}`"
# The published study's cross-network datasets by site, played by the resampled one of nearest size.
CATALOG_SITES = {
    **dict.fromkeys(["congress", "linux"], ("congress",)),
    "amazon": ("amazon",),
    **dict.fromkeys(["qemu", "bitcoin"], ("lean",)),
    "lean": ("lean", "lean"),
}
COLUMNS = [
    *("False difference", "In a family", "False `equivalent`", "Equal found"),
    *("+20% found", "+50% found", "+100% found", "+20% alone", "+50% alone"),
]

type RowsByGain = dict[float, list[Row]]
type Sites = Sequence[Sequence[RowsByGain]]  # each site's datasets


def compare_at_gains(
    pairs: Sequence[Sequence[Estimate]], gains: Sequence[float] = GAINS
) -> RowsByGain:
    """Scale the first model's scores so that its mean over `pairs` is higher by each gain."""
    ratio = sum(first.value for first, _ in pairs) / sum(second.value for _, second in pairs)

    def scale_estimate(estimate: Estimate, gain: float) -> Estimate:
        factor = (1 + gain) / ratio
        values, scores = estimate.values * factor, estimate.user_scores * factor
        return estimate._replace(values=values, user_scores=scores)

    return {g: [compare_estimates(scale_estimate(a, g), b) for a, b in pairs] for g in gains}


def simulate_pooled_rows(
    sites: Sites, heterogeneity: float, study_count: int, rng: np.random.Generator
) -> RowsByGain:
    """Pool sampled datasets. Within a site they vary by half the `heterogeneity` of sites."""
    names = [str(index) for index, site in enumerate(sites) for _ in site]
    rows: RowsByGain = {gain: [] for gain in GAINS}
    for _ in range(study_count):
        sample = []
        for site in sites:
            offsets = rng.normal(0, heterogeneity / 2, len(site)) * (len(site) > 1)
            for offset, dataset in zip(offsets + rng.normal(0, heterogeneity), site, strict=True):
                sample.append((dataset, rng.integers(len(dataset[0])), offset))
        for gain in GAINS:
            drawn = [(dataset[gain][index], offset) for dataset, index, offset in sample]
            shifted = [row | {"effect": row["effect"] + offset} for row, offset in drawn]
            rows[gain].append(pool_comparisons(shifted, names) or {})
    return rows


def simulate_family_verdicts(
    rows: RowsByGain, gain: float, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the verdicts [size, studies]. Only a family's first claim has the `gain`."""
    count = len(rows[0])
    others = [rows[0][index] for index in rng.integers(count, size=count * (size - 1))]
    studies = [row | {"paper": i % count} for i, row in enumerate([*rows[gain], *others])]
    return assign_verdicts(studies)["verdict"].to_numpy().reshape(size, count)


def compute_rates(rows: RowsByGain, rng: np.random.Generator) -> list[float]:
    """Return the share of studies with the verdict of each of COLUMNS."""
    judge_families = partial(simulate_family_verdicts, rows, rng=rng)
    differences, null_family = ["supported", "contradicted"], judge_families(0, FAMILY_SIZE)
    margins = -EQUIVALENCE_MARGIN, EQUIVALENCE_MARGIN
    return [
        np.isin(judge_families(0, 1), differences).mean(),
        np.isin(null_family, differences).any(axis=0).mean(),
        max((judge_families(gain, 1) == "equivalent").mean() for gain in margins),
        (null_family == "equivalent").mean(),
        *((judge_families(gain, FAMILY_SIZE)[0] == "supported").mean() for gain in (0.2, 0.5, 1)),
        *((judge_families(gain, 1) == "supported").mean() for gain in (0.2, 0.5)),
    ]


def iter_dataset_rows(
    results: Path | None, study_count: int, rng: np.random.Generator
) -> Iterator[tuple[str, RowsByGain]]:
    for name, generator in GENERATORS.items():
        count = study_count * (CONGRESS_FACTOR if name == CONGRESS_LIKE else 1)
        yield name, compare_at_gains([generator.simulate_estimates(rng) for _ in range(count)])
    for path in sorted(results.glob("lists/cross_network/*/exp1")) if results else ():
        assert results
        resampler = ResultResampler(results, path.parent.name, [SUBJECT, *RIVALS], "existing")
        count = study_count * (CONGRESS_FACTOR if path.parent.name == "congress" else 1)
        samples = [resampler.simulate_estimates(rng) for _ in range(count)]
        for index, rival in enumerate(RIVALS, 1):
            pairs = [(sample[0], sample[index]) for sample in samples]
            yield RESAMPLED_LABEL.format(path.parent.name, rival), compare_at_gains(pairs)


def list_groupings(datasets: dict[str, RowsByGain]) -> dict[str, Sites]:
    congress, precise, thin = (datasets[n] for n in (CONGRESS_LIKE, "Many hits", "Few hits"))
    groupings: dict[str, Sites] = {
        "Six congress-like sites": [[congress]] * 6,
        "Three congress-like sites, five datasets": [[congress] * 3, [congress], [congress]],
        "One precise site, four thin ones": [[precise], *[[thin]] * 4],
        "The catalog's four tag sites, many hits": [[precise] * 2, *[[precise]] * 3],
    }
    for rival in "timemf", "timepop":
        with suppress(KeyError):  # RESULTS lacks one of the datasets
            groupings[f"The study's six sites, `{rival}`"] = [
                [datasets[RESAMPLED_LABEL.format(name, rival)] for name in names]
                for names in CATALOG_SITES.values()
            ]
    return groupings


def iter_target_rates(
    rows: RowsByGain, rng: np.random.Generator
) -> Iterator[tuple[str, list[float]]]:
    """Yield the power at each target on `rows`, and its upper bound, for TARGET_FAMILY_SIZES."""

    def compute_powers(rows: RowsByGain, gain: float) -> list[float]:
        families = (simulate_family_verdicts(rows, gain, n, rng) for n in TARGET_FAMILY_SIZES)
        return [(verdicts[0] == "supported").mean() for verdicts in families]

    yield "+50% on one dataset", compute_powers(rows, 0.5)
    deviation = np.hypot(np.std([row["effect"] for row in rows[0]]), TARGET_HETEROGENEITY)
    tails = (1 - CONFIDENCE_LEVEL) / 2 / np.array(TARGET_FAMILY_SIZES)
    for count in 6, 10:
        pooled = simulate_pooled_rows([[rows]] * count, TARGET_HETEROGENEITY, len(rows[0]), rng)
        yield f"+20% over {count} sites", compute_powers(pooled, 0.2)
        bounds = [compute_power_envelope(count, np.log1p(0.2) / deviation, tail) for tail in tails]
        yield f"Upper bound for {count} sites", bounds


def print_table(rates: Iterator[tuple[str, Sequence[float]]], *columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name, shares in rates:
        print("|", " | ".join([name, *(f"{100 * share:.1f}" for share in shares)]), "|", flush=True)


def run_simulation(results: Path | None, study_count: int, seed: int) -> None:
    rng, datasets = np.random.default_rng(seed), {}

    def iter_dataset_rates() -> Iterator[tuple[str, list[float]]]:
        for name, rows in iter_dataset_rows(results, study_count, rng):
            datasets[name] = rows
            user_test = pd.DataFrame(rows[0])["p_users"] < 1 - CONFIDENCE_LEVEL
            yield name, [*compute_rates(rows, rng), user_test.mean()]

    def iter_pooled_rates() -> Iterator[tuple[str, list[float]]]:
        for name, sites in list_groupings(datasets).items():
            for heterogeneity in HETEROGENEITIES:
                rows = simulate_pooled_rows(sites, heterogeneity, study_count, rng)
                yield f"{name}, {heterogeneity}", compute_rates(rows, rng)

    print_table(iter_dataset_rates(), "One dataset", *COLUMNS, "False difference by `p_users`")
    sizes = [f"Family of {size}" for size in TARGET_FAMILY_SIZES]
    print_table(iter_target_rates(datasets[CONGRESS_LIKE], rng), "Congress-like lists", *sizes)
    print_table(iter_pooled_rates(), "Pooled, and heterogeneity", *COLUMNS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path)
    parser.add_argument("--studies", type=int, default=800)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    run_simulation(arguments.results, arguments.studies, arguments.seed)
