"""Checks on the ids that a test set shares with the training set."""

import pandas as pd

from crossfold.core.ids import compute_membership_mask
from crossfold.data.raw_table import format_excerpt
from crossfold.errors import InputError


def check_id_overlap(
    train: pd.DataFrame, test: pd.DataFrame, name: str, has_texts: bool
) -> list[str]:
    """Raise if `test` shares too few ids with `train`, and return warnings if it shares few.

    With `has_texts`, a model can learn about items that it never saw.
    """
    warnings, columns = [], ["tag", "user", "item"]
    known = {column: compute_membership_mask(test[column], train[column]) for column in columns}
    for column in columns:
        variant_count, sentence = _count_spelling_variants(test[column], train[column])
        advice = "Spell them alike" + ", or set `fold_tags: true`" * (column == "tag")
        rows = f"{variant_count:,} of its {len(test):,} rows"
        problem = f"{name} spells the {column} in {rows} otherwise than training does"
        shared_count = known[column].sum()
        are_most_unknown = variant_count >= (len(test) - shared_count) / 2
        if variant_count > shared_count and (column == "tag" or are_most_unknown):
            raise InputError(f"{problem}. {sentence} {advice}.")
        if variant_count and column != "tag":
            warnings.append(f"{problem}, so it counts as new. {sentence}")
    if not known["tag"].any():
        raise InputError(
            f"{name} shares no tag with training, so every model would score 0. Its most "
            f"frequent tag is {_format_mode(test['tag'])}, and training's is "
            f"{_format_mode(train['tag'])}. Give the file of true tags as `test`."
        )
    if not (known["user"].any() or known["item"].any() or has_texts):
        raise InputError(
            f"{name} shares no user and no item with training: it has the user "
            f"{_format_mode(test['user'])} where training has {_format_mode(train['user'])}. "
            "Give both files the same ids, and check `columns`."
        )
    if known["tag"].mean() < 0.5:
        warnings.append(
            f"{(~known['tag']).sum():,} of the {len(test):,} test answers in {name} are tags "
            "that training never saw, so no model that learns from it can find them."
        )
    for column in columns[1:]:
        if not known[column].any():
            warnings.append(f"No {column} of {name} is in training, so each is new to the models.")
    return warnings


def describe_id_mismatch(ids: pd.Series, known: pd.Series, name: str = "training") -> str:
    """Return the rest of a sentence on `ids` that are all unknown, or spelt in another way."""
    spellings = describe_spelling_variant(ids.drop_duplicates(), known)
    if ids.empty or compute_membership_mask(ids, known).any():
        return spellings and f"spells some {ids.name}s otherwise than {name} does. {spellings}"
    examples = f"It has ids like {ids.iloc[0]!r}, and {name} like {known.iloc[0]!r}."
    return f"shares no {ids.name} with {name}. {spellings or examples}"


def describe_spelling_variant(given: pd.Series, known: pd.Series) -> str:
    """Return a sentence with both spellings if an id in `given` is a variant of one in `known`."""
    return _count_spelling_variants(given, known)[1]


def _count_spelling_variants(given: pd.Series, known: pd.Series) -> tuple[int, str]:
    if given.empty:
        return 0, ""
    spellings = pd.Series(known.unique(), dtype="str")
    unknown = given[~compute_membership_mask(given, spellings)].astype("str")
    forms, unknown_forms = _normalise_ids(spellings), _normalise_ids(unknown)
    has_variant = compute_membership_mask(unknown_forms, forms)
    if not has_variant.any():
        return 0, ""
    variant = format_excerpt(unknown[has_variant].iloc[0])
    expected = format_excerpt(spellings[forms == unknown_forms[has_variant].iloc[0]].iloc[-1])
    return int(has_variant.sum()), f"It has {variant} where training has {expected}."


def _normalise_ids(ids: pd.Series) -> pd.Series:
    """Remove what programs change: case, width, leading zeros and a final `.0`."""
    folded = ids.str.normalize("NFKC").str.lower()
    return folded.str.replace(r"^0*([0-9]+)(\.0+)?$", r"\1", regex=True)


def _format_mode(ids: pd.Series) -> str:
    return format_excerpt(ids.value_counts().index[0])
