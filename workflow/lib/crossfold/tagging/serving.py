"""`crossfold fit` and `crossfold recommend` for tags."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from crossfold.core.ids import compute_membership_mask
from crossfold.data.datasets import read_table
from crossfold.errors import InputError
from crossfold.evaluation.records import Fold
from crossfold.evaluation.runs import Split
from crossfold.evaluation.serving import (
    RecommendRequest,
    TaskServing,
    print_warning,
    warn_about_unknown_ids,
)
from crossfold.tagging.base import TagModel
from crossfold.tagging.data import load_tags
from crossfold.tagging.model_adapter import (
    TagTrainingData,
    build_training_data,
    has_items_parameter,
)
from crossfold.tagging.stages import iter_folds
from crossfold.tagging.text.tokenised_texts import TokenisedTexts

NEW_ID = "(new)"  # the id of a user or an item that a query leaves out


class TagServing(TaskServing):
    def load_training_data(
        self, spec: dict[str, Any], section: dict[str, Any], seed: int, threads: int
    ) -> tuple[Any, dict[str, Any]]:
        data = load_tags(spec)
        taggings = pd.concat([data.taggings, data.test], join="inner", ignore_index=True)
        training = build_training_data(taggings, data.labels, data.items)
        return training, {"labels": data.labels, "stems": _collect_stems(training)}

    def iter_folds(
        self, training: Any, seed: int, can_serve: Callable[[str], bool]
    ) -> Iterator[Fold]:
        """Hold out each user's latest post, or a random one if there are no times."""
        split = Split(task="", dataset="", name="", protocol="given", tuning_seed=seed)
        return iter_folds(training, split)

    def handle_request(
        self, saved: dict[str, Any], request: RecommendRequest, k: int
    ) -> pd.DataFrame:
        queries, model = _build_queries(request), saved["model"]
        texts = queries.get("text", pd.Series("", queries.index))
        warn_about_unknown_ids(model, queries[queries["user"] != NEW_ID], "user")
        warn_about_unknown_ids(model, queries[texts == ""], "item")
        if (texts != "").any():
            _warn_about_unused_text(model, saved.get("stems"), pd.Index(texts[texts != ""]))
        lists = self.adapter.build_lists(model, None, queries, k)
        if saved["labels"]:
            lists["label"] = lists["tag"].map(saved["labels"]).fillna(lists["tag"])
        return self.add_explanations(lists, model, queries, k)


def _build_queries(request: RecommendRequest) -> pd.DataFrame:
    options = request.get_given_options()
    if options & {"candidates", "exclude"}:
        raise InputError("This model recommends tags: --candidates and --exclude are for items.")
    if options == {"queries"}:
        return read_table(request.queries, "tag_queries")[0]
    if options != {"user", "item"} and options - {"user", "item"} != {"text"}:
        raise InputError(
            "This model recommends tags: give --user and --item, or --queries, or a new item's "
            "--text."
        )
    query = pd.DataFrame({"user": [request.user or NEW_ID], "item": [request.item or NEW_ID]})
    if request.text is None:
        return query
    if not "".join(request.text).strip():
        raise InputError("--text is empty: give the item's title or description.")
    return query.assign(text="\n".join(request.text))


def _collect_stems(training: TagTrainingData) -> pd.Index | None:
    """Return the stems of the item texts and tag labels."""
    taggings, items = training["taggings"], training["items"]
    if items is None:
        return None
    spellings = taggings.get("label", taggings["tag"]).drop_duplicates()
    return TokenisedTexts.from_texts(pd.Index(pd.concat([items["text"], spellings]))).stems.unique()


def _warn_about_unused_text(model: Any, stems: pd.Index | None, texts: pd.Index) -> None:
    is_tag_model = isinstance(model, TagModel)
    if not (model.reads_text or model.needs_text if is_tag_model else has_items_parameter(model)):
        print_warning(f"{type(model).__name__} does not read text, so the text is not used")
    elif stems is None:
        print_warning("this model was trained without `items`, so the text is not used")
    else:
        tokens = TokenisedTexts.from_texts(texts)
        unknown = texts[tokens.count_words() @ compute_membership_mask(tokens.stems, stems) == 0]
        if count := len(unknown):
            example = repr(unknown[0][:60])
            print_warning(f"{count} text(s) have no word seen in training, such as {example}")
