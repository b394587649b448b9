"""Which rows of an interaction table are positive feedback: `min_rating` and `events`."""

from collections.abc import Sequence
from numbers import Real
from typing import Literal

import pandas as pd
from pandas.api.types import is_numeric_dtype

from crossfold.core.ids import convert_ids_to_text
from crossfold.data.cleaning import BOOLEANS
from crossfold.data.datasets import ALIASES
from crossfold.errors import InputError, suggest_choice

type MinRating = float | Literal["none"] | None  # None: not set
type Events = Sequence[str | int] | str | None  # "all", or the values to keep; None: not set


def filter_feedback(
    interactions: pd.DataFrame,
    min_rating: MinRating = None,
    events: Events = None,
    name: str = "target",
) -> pd.DataFrame:
    """Return the rows with a rating of at least `min_rating` and an event among `events`.

    A setting applies if the table has its column. It is required if a rating is 0 or less, or if
    there are several events, as such rows may be dislikes or sampled negatives. Under
    `min_rating`, a 0 in a further column, such as a `label` beside the `rating`, drops its row too.
    """
    is_kept = pd.Series(True, interactions.index)
    rating_columns = _list_ratings(interactions)
    for ratings in rating_columns:
        if min_rating is None and (ratings <= 0).any():
            raise InputError(
                f"{(ratings <= 0).sum():,} rows of `{name}` have a `{ratings.name}` of 0 or less, "
                "which may be negative feedback. Set `min_rating` to the lowest positive value, "
                "such as 1, or to `none` to count every row."
            )
    if rating_columns and min_rating not in (None, "none"):
        is_kept &= rating_columns[0] >= min_rating
        for labels in rating_columns[1:]:
            is_kept &= ~(labels <= 0)
    if (row_events := _find_events(interactions)) is not None:
        if events is None and row_events.nunique() > 1:
            examples = ", ".join(map(repr, row_events.value_counts().index[:5]))
            raise InputError(
                f"`{name}` has {row_events.nunique():,} kinds of event, such as {examples}. Set "
                "`events` to a list of the positive ones, or to `all` to count every row."
            )
        if kept_events := _list_events(events):
            is_kept &= row_events.isin(kept_events)
    if len(interactions) and not is_kept.any():
        raise InputError(f"No row of `{name}` has {_describe_conditions(min_rating, events)}.")
    return interactions if is_kept.all() else interactions[is_kept]


def check_feedback(tables: Sequence[pd.DataFrame], min_rating: MinRating, events: Events) -> None:
    """Refuse a `min_rating` or a value of `events` that applies to none of a dataset's `tables`."""
    if min_rating not in (None, "none"):
        if not isinstance(min_rating, Real):
            raise InputError(f"`min_rating` must be a number or `none`, not {min_rating!r}.")
        if not any(map(_list_ratings, tables)):
            raise InputError(
                f"`min_rating` is {min_rating}, but there is no numeric column `rating`. "
                "Name it in `columns`, as {rating: stars}."
            )
    columns = [column for column in map(_find_events, tables) if column is not None]
    known = sorted({event for column in columns for event in column.unique()})
    for event in _list_events(events):
        if event not in known:
            advice = (
                suggest_choice(event, known) if known else "Name the column `event` in `columns`."
            )
            raise InputError(f"`events` has {event!r}, which is the event of no row. {advice}")


def describe_feedback(
    tables: Sequence[pd.DataFrame], min_rating: MinRating, events: Events
) -> list[str]:
    """Return sentences on which rows counted, if `tables` have ratings or events."""
    conditions = _describe_conditions(min_rating, events)
    sentences = [f"Only rows with {conditions} counted as interactions."] if conditions else []
    labels = dict.fromkeys(each.name for table in tables for each in _list_ratings(table)[1:])
    if min_rating not in (None, "none"):
        sentences += [f"Rows with a `{name}` of 0 or less did not count." for name in labels]
    elif any(map(_list_ratings, tables)):
        sentences.append("Every rating counted as an interaction, whatever its value.")
    if not _list_events(events) and any(_find_events(t) is not None for t in tables):
        sentences.append("Every kind of event counted as an interaction.")
    return sentences


def _describe_conditions(min_rating: MinRating, events: Events) -> str:
    conditions = [] if min_rating in (None, "none") else [f"a rating of at least {min_rating}"]
    if kept_events := _list_events(events):
        conditions.append(f"the event {' or '.join(kept_events)}")
    return " and ".join(conditions)


def _list_events(events: Events) -> list[str]:
    if isinstance(events, str):
        return [] if events == "all" else [events]
    return [] if events is None else list(convert_ids_to_text(events))


def _list_ratings(table: pd.DataFrame) -> list[pd.Series]:
    """Return the numeric columns that may be the rating. `min_rating` applies to the first."""
    numbers = map(_convert_to_numbers, _list_columns(table, "rating"))
    return [column for column in numbers if column.notna().any()]


def _convert_to_numbers(column: pd.Series) -> pd.Series:
    """Return floats, with 1 and 0 for words such as `true` and `no`, and NaN for others."""
    if not is_numeric_dtype(column):
        column = column.astype("str").str.strip().str.lower().replace(BOOLEANS)
    return pd.to_numeric(column, errors="coerce").astype(float)


def _find_events(table: pd.DataFrame) -> pd.Series | None:
    columns = _list_columns(table, "event")
    return pd.Series(convert_ids_to_text(columns[0]).fillna(""), table.index) if columns else None


def _list_columns(table: pd.DataFrame, name: str) -> list[pd.Series]:
    """Return the column `name` and then those under its aliases."""
    columns = {str(key).lower(): key for key in table}
    return [table[columns[key]] for key in (name, *ALIASES[name]) if key in columns]
