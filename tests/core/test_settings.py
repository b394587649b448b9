import inspect
import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import pytest
from annotated_types import Ge, Gt, Le, Lt

from crossfold import storage
from crossfold.core.model_config import ModelConfig
from crossfold.core.settings import Count, check_value
from crossfold.cross_network import EASE, Proposed, TimePop, whole_history
from crossfold.errors import InputError
from crossfold.evaluation.model_entries import parse_model_entry
from crossfold.tagging import PITF, FoldCons, FolkRank, PopularUser, Ranker
from crossfold.tagging.model_adapter import has_items_parameter
from crossfold.tagging.task import TASK
from crossfold.topics import TwitterLDA
from support import small_taggings


@dataclass(kw_only=True, eq=False)
class WidePITF(PITF):
    factors: int = 128
    label: int = 1


@pytest.mark.parametrize(
    ("cls", "name", "value", "expected"),
    [
        (PITF, "factors", 0, "an integer of at least 1"),
        (PITF, "factors", 8.0, "an integer of at least 1"),
        (PITF, "seed", True, "an integer of at least 0"),
        (PITF, "rate", "1e-3", "a number of at least 0"),
        (PITF, "rate", np.True_, "a number of at least 0"),
        (PITF, "rate", math.inf, "a number of at least 0"),
        (EASE, "half_life", 0, "a number above 0"),
        (FolkRank, "user_weight", math.nan, "a number from 0 to 1"),
        (TwitterLDA, "shards", 65, "an integer from 1 to 64"),
        (Proposed, "relative", "no", "one of True, False"),
        (FoldCons, "pcm", ["users"], "one of both, users, items"),
        (WidePITF, "factors", -1, "an integer of at least 1"),
    ],
)
def test_check_settings_error_states_constraints(cls, name, value, expected):
    with pytest.raises(InputError) as raised:
        cls(**{name: value})
    assert str(raised.value) == f"{cls.__name__}'s `{name}` must be {expected}, not {value!r}."


@pytest.mark.parametrize(
    ("hint", "expected"),
    [
        (Annotated[float, Gt(0), Lt(1)], "a number above 0 and below 1"),
        (Annotated[float, Gt(0), Le(1)], "a number above 0 and at most 1"),
        (Annotated[float, Ge(0), Lt(1)], "a number of at least 0 and below 1"),
        (Count | Literal["month"], "an integer of at least 1 or 'month'"),
        (Count | None, "an integer of at least 1"),
    ],
)
def test_check_value_describes_open_intervals_and_unions(hint, expected):
    with pytest.raises(InputError) as raised:
        check_value("`size`", -1, hint)
    assert str(raised.value) == f"`size` must be {expected}, not -1."


@pytest.mark.parametrize("without", ["time", ["tiem"]])
def test_check_settings_list_of_choices(without):
    with pytest.raises(InputError, match=r"`without`.*list.*counts, time.*not .*ti"):
        Ranker(without=without)


def test_check_settings_keeps_value_types():
    model = PITF(factors=np.int64(4), rate=np.float32(0.5), penalty=0)
    assert list(map(type, (model.factors, model.rate, model.penalty))) == [
        np.int64,
        np.float32,
        int,
    ]
    assert not Proposed(relative=np.False_, use_source=0).use_source


def test_check_settings_ignores_unconstrained_field():
    assert WidePITF(label="any").label == "any"
    assert inspect.signature(WidePITF).parameters["factors"].default == 128


def test_check_settings_runs_again_in_fit_and_recommend():
    taggings = small_taggings()
    model = FolkRank().fit(taggings)
    model.damping = 2
    for method in model.fit, model.recommend:
        with pytest.raises(InputError, match=r"`damping`.*0\.99, not 2"):
            method(taggings)


@pytest.mark.parametrize("header", ["", "from __future__ import annotations"])
def test_check_settings_with_type_checking_imports(tmp_path, header):
    (tmp_path / "typed.py").write_text(f"""{header}
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal
from crossfold.core.settings import Proportion
from crossfold.tagging import PopularUser
if TYPE_CHECKING:
    import pandas as pd
    from decimal import Decimal

@dataclass(kw_only=True, eq=False)
class Fields(PopularUser):
    table: pd.DataFrame | None = None
    mode: Literal["auto"] | Decimal = "auto"
    weight: Proportion = 0.5

class Plain:
    def __init__(self, weight: Decimal = 0.5):
        self.weight = weight
    def fit(self, taggings: pd.DataFrame, items: pd.DataFrame): ...
    def recommend(self, queries, k): ...
""")
    for name in "Fields", "Plain":
        model_config = parse_model_entry(TASK, f"{tmp_path}/typed.py:{name}").model_config
        assert has_items_parameter(model_config.build_model(1))
        storage.save(model_config.build_model(1), tmp_path / name, [model_config.model_class])
        assert storage.load(tmp_path / name, [model_config.model_class]).weight == 0.5
    with pytest.raises(InputError, match=r"`weight`.* 2"):
        ModelConfig(f"{tmp_path}/typed.py:Fields", {"weight": 2}).build_model(1)


@pytest.mark.parametrize("base", [PopularUser, TimePop])
def test_subclass_attributes_do_not_shadow_base_class_internals(base):
    names = ["best", "lists", "unmasked", "check", "shared", "late", "paper", "search", "cache"]
    names += ["_kept", "_cache", "_top", "_table", "_posts", "_answer", "_nothing"]

    class Subclass(base):
        def learn(self, data):
            super().learn(data)
            for name in names:
                setattr(self, name, 7)

    rows = pd.DataFrame({"user": list("aabc"), "item": list("xyxz"), "tag": list("stst")})
    training = rows if base is PopularUser else whole_history(None, rows[["user", "item"]])[0]
    model, expected = Subclass().fit(training).fit(training), base().fit(training).recommend(rows)
    assert len(expected) and model.recommend(rows).equals(expected)
    assert all(getattr(model, name) == 7 for name in names)
