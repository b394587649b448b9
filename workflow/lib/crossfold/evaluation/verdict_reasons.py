"""Why a row has its verdict, what it could have detected, and what would settle it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from crossfold.evaluation.effects import Effect
from crossfold.evaluation.jackknife import CONFIDENCE_LEVEL
from crossfold.evaluation.runs import POOLED_LABEL

POWER = 0.8
DATA_FACTORS = np.array([1.5, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000])


def explain_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """Add `min_detectable`, `data_needed`, `reason` and `remedy`. A row may bring its `reason`."""

    def get_column(name: str) -> np.ndarray:
        return table[name].to_numpy(float, na_value=np.nan)[:, None]

    effect = Effect(*map(get_column, Effect._fields))
    level = (1 - CONFIDENCE_LEVEL) / get_column("family_size").clip(1)
    detectable = _compute_detectable_distance(effect, level / 2, 1)
    # If the true effect is the measured one: [rows, factors], whether either test would pass.
    inside = effect.compute_distance_inside(get_column("within"))
    distance = np.where(
        get_column("equals"), -inside, effect.compute_distance(get_column("margin"))
    )
    is_settled = distance >= _compute_detectable_distance(effect, level / 2, DATA_FACTORS)
    is_settled |= inside >= _compute_detectable_distance(effect, level, DATA_FACTORS)
    is_settled &= ~(get_column("min_data_factor") > DATA_FACTORS)
    factors = np.where(is_settled, DATA_FACTORS, np.inf).min(axis=1)
    is_open = (table["verdict"] == "inconclusive") & table["is_testable"]
    table = table.assign(
        min_detectable=effect.convert_to_gain(detectable)[:, 0],
        data_needed=np.where(is_open & np.isfinite(table["standard_error"]), factors, np.nan),
    )
    rows = table.to_dict("records")
    return table.assign(
        reason=pd.array([row["reason"] or _describe_reason(row) for row in rows], "str"),
        remedy=pd.array([row["remedy"] or _describe_remedy(row) for row in rows], "str"),
    )


def format_sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}." if text else ""


def _compute_detectable_distance(effect: Effect, tail: np.ndarray, factor: Any) -> np.ndarray:
    """Return the distance that `factor` times the data detects at the one-sided level `tail`."""
    effect = effect._replace(degrees_of_freedom=(effect.degrees_of_freedom + 1) * factor - 1)
    return (effect.compute_quantile(1 - tail) + effect.compute_quantile(POWER)) / np.sqrt(factor)


def _describe_reason(row: Mapping[Any, Any]) -> str:
    if not row["is_testable"]:
        return format_sentence(row["note"])
    margin, band = (
        f"{row['margin'] * 100:+.3g}%".replace("+0%", "0"),
        f"±{row['within'] * 100:.3g}%",
    )
    correction = f", after correction for {row['family_size']} tests" * (row["family_size"] > 1)
    gain = "The gain"
    if row["dataset"] == POOLED_LABEL:
        units = f"{row['sites']} sites" if row["sites"] > 1 else "one site's datasets"
        gain = f"The mean gain over {units}"
    size = f", though within {band}" * (row["p_equivalent_holm"] < 1 - CONFIDENCE_LEVEL)
    match row["verdict"], row["equals"]:
        case "supported", _:
            return f"{gain} is clearly above {margin}{size}{correction}."
        case "contradicted", False:
            return f"{gain} is clearly below {margin}{size}{correction}."
        case "contradicted", True:
            return f"{gain} is clearly outside {band}{correction}."
        case "equivalent", _:
            return f"{gain} is clearly within {band}{correction}."
        case _, True:
            return f"{gain} is neither clearly within {band} nor clearly outside{correction}."
    if row["p"] < 1 - CONFIDENCE_LEVEL:
        return f"{gain} differs from {margin} on its own, but not{correction[1:]}."
    return f"{gain} is neither clearly different from {margin} nor within {band}{correction}."


def _describe_remedy(row: Mapping[Any, Any]) -> str:
    if math.isnan(factor := row["data_needed"]):
        return ""
    if row["dataset"] == POOLED_LABEL:
        unit = "sites" if row["sites"] > 1 else "datasets"
    else:
        unit = "seeds, cut-offs or repeats" if row["draw_share"] > 0.5 else "users and items"
    if math.isinf(factor):
        return f"Even {DATA_FACTORS[-1]:,.0f} times as many {unit} might not settle it."
    return f"About {factor:,g} times as many {unit} would probably settle it."
