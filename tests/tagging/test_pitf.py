import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks.tagging import compute_f1
from crossfold import storage
from crossfold.data.simulate_tags import TagSimulator
from crossfold.errors import InputError
from crossfold.tagging import PITF, TextbookPITF
from crossfold.tagging.models.pitf_kernels import apply_bpr_step, compute_margin
from support import run
from tagging.examples import get_tag_scores, make_taggings


def test_apply_bpr_step_matches_gradient():
    rate, penalty = np.float32(0.5), np.float32(0.1)

    def compute_objective(parameters):
        post, positive, negative = parameters
        return -np.logaddexp(0, post @ (negative - positive)) - penalty / 2 * (parameters**2).sum()

    before = np.random.default_rng(0).normal(0, 0.3, (3, 20))
    deltas = 1e-6 * np.eye(before.size).reshape(-1, *before.shape)
    gradients = [
        (compute_objective(before + delta) - compute_objective(before - delta)) / 2e-6
        for delta in deltas
    ]
    after = before.astype(np.float32)
    rows = *np.split(after[0], 2), *after[1:]
    apply_bpr_step(*rows, compute_margin(*rows), rate, penalty)
    np.testing.assert_allclose(((after - before) / rate).ravel(), gradients, atol=1e-6)


def test_score_known_and_unknown_ids():
    model = PITF(factors=4).fit(make_taggings("u a x y", "u b y", "v a z"))
    by_user = model.tag_factors[:, :4] @ model.user_factors[1]
    by_item = model.tag_factors[:, 4:] @ model.item_factors[1]
    for query, expected in {"vb": by_user + by_item, "v?": by_user, "?b": by_item}.items():
        assert get_tag_scores(model, *query) == pytest.approx(
            dict(zip("xyz", expected, strict=True)), 1e-4
        )
    assert get_tag_scores(model, "?", "?") == {}


def test_fit_excludes_post_tags_from_negatives():
    posts = make_taggings("u a x y z")
    short, long = (PITF(epochs=epochs).fit(posts).tag_factors for epochs in (1, 50))
    np.testing.assert_array_equal(short, long)


def test_fit_matches_textbook_accuracy(simulated):
    is_test = simulated.groupby(["user", "item"]).ngroup() % 4 == 0
    train, test = simulated[~is_test], simulated[is_test]
    f1, textbook = (
        compute_f1(model.fit(train).recommend(test), test, 5)
        for model in (PITF(), TextbookPITF(rate=0.05, penalty=5e-5))
    )
    assert f1 > textbook - 0.003 > 0.2


def test_textbook_max_steps_limits_epochs():
    posts = make_taggings("u a x y", "u b y", "v a z")
    limited = TextbookPITF(epochs=200_000, max_steps=4 * 250).fit(posts)
    complete = TextbookPITF(epochs=250, max_steps=10**12).fit(posts)
    np.testing.assert_array_equal(limited.tag_factors, complete.tag_factors)
    assert limited.training_cost == {"paper_step_fraction": 250 / 200_000}


def test_textbook_stays_finite_on_inseparable_posts():
    """No factors order all of these posts' tags, so they grow exponentially."""
    posts = TagSimulator(users=15, items=15, tags=25, posts=120).generate_taggings()
    model = TextbookPITF(epochs=10_000, rate=0.2).fit(posts)
    assert abs(model.tag_factors).max() > 1e9
    assert np.isfinite(model.recommend(posts)["score"]).all()


def test_fit_divergence(simulated):
    with pytest.raises(InputError, match="`rate` 1000"):
        PITF(rate=1000).fit(simulated)


def test_recommend_after_load_without_numba(tmp_path):
    posts = pd.DataFrame({"user": ["ann", "bo"], "item": "song", "tag": ["jazz", "pop"]})
    storage.save(PITF().fit(posts), tmp_path / "pitf")
    code = (
        "import sys, pandas; from crossfold import storage;"
        "query = pandas.DataFrame({'user': ['ann'], 'item': 'song'});"
        "print(storage.load('pitf').recommend(query)['tag'][0], 'numba' in sys.modules)"
    )
    assert run([sys.executable, "-c", code], tmp_path).stdout.split() == ["jazz", "False"]
