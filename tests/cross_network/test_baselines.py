"""The baselines against slow, dense references of their formulas."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from crossfold import Dataset, evaluate_models, storage
from crossfold.core.sparse_kernels import get_csr_arrays
from crossfold.cross_network import (
    BPR,
    CMF,
    EMCDR,
    GFCF,
    IALS,
    SLIST,
    ItemKNN,
    Popular,
    RP3beta,
    TimeMF,
    recommend_from_posts,
    whole_history,
)
from crossfold.cross_network.full_history import convert_to_history
from crossfold.cross_network.models.bpr_kernels import BATCH_SIZE, run_epoch
from crossfold.cross_network.models.emcdr import fit_mlp
from crossfold.errors import DivergenceError, InputError
from crossfold.splitting import ColdStartUserSplitter, RandomHoldoutSplitter
from crossfold.topics import TwitterLDA
from support import generate_domain, open_networks

MODELS = [Popular, IALS, BPR, RP3beta, GFCF, SLIST, CMF, EMCDR]
EVENTS = st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("pqrstuvw")), min_size=1)
QUICK = settings(max_examples=15, deadline=None, derandomize=True)


def build_history(rows, **options):
    rows = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows, columns=["user", "item"])
    return convert_to_history(Dataset(rows, **options), False, 0, 1)


@cache
def get_two_domains():
    """Users 0-9 have only source rows, and users 70-79 only target rows."""
    target, source = generate_domain(0), generate_domain(1)
    return build_history(target[100:], source_domains={"other": source[:700]})


def score_all(model):
    return model.score(np.arange(len(model.users)))


def solve_weighted_ridge(parts):
    """Return the row that minimises the sum of the iALS losses `parts`."""
    left, right = 0, 0
    for observed, columns, weight, confidence, penalty in parts:
        gram = columns.T @ ((1 + confidence * observed)[:, None] * columns)
        left += weight * (gram + penalty * np.eye(len(gram)))
        right += weight * confidence * observed @ columns
    return np.linalg.solve(left, right)


def test_popular_counts_distinct_users_of_all_time():
    rows = {"user": list("abccc"), "item": list("xxyyy"), "time": [0, 0, 90, 91, 92]}
    rows = pd.DataFrame(rows).assign(time=lambda table: 1.6e9 + 86_400 * table["time"])
    lists = Popular().fit(rows).recommend("unknown")
    assert lists[["item", "score"]].values.tolist() == [["x", 2], ["y", 1]]


def test_ials_converges_to_the_normal_equations():
    model = IALS(factors=6, passes=60).fit(generate_domain(0))
    matrix, factors = model.seen.toarray(), (model.user_factors, model.item_factors)
    assert model.loss_parameters[0] == pytest.approx(matrix.mean() ** -0.5)
    for rows, (own, other) in zip((matrix, matrix.T), (factors, factors[::-1]), strict=True):
        expected = [solve_weighted_ridge([(r, other, 1, *model.loss_parameters)]) for r in rows]
        assert_allclose(own, expected, atol=2e-3)


def test_timemf_without_times_equals_ials():
    models = TimeMF(factors=8), IALS(factors=8)
    assert_allclose(*(score_all(model.fit(generate_domain(0))) for model in models))


@pytest.mark.parametrize(("window", "trains_items"), [(1, True), (10, True), (4, False)])
def test_run_epoch_equals_reference_sgd(window, trains_items):
    rng = np.random.default_rng(0)
    seen = sparse.csr_array((rng.random((7, 12)) < 0.4) * 1.0)
    pairs = rng.permutation(np.transpose(seen.nonzero())).astype(np.uint32)
    sample = rng.integers(12, size=len(pairs) + window, dtype=np.uint32)
    actual = [rng.standard_normal((count, 32), np.float32) / 3 for count in seen.shape]
    x, y = (matrix.astype(float) for matrix in actual)
    rate, penalty = np.float32([0.1, 0.05])
    run_epoch(pairs, sample, get_csr_arrays(seen), *actual, rate, penalty, trains_items)
    for n, (u, i) in enumerate(pairs):
        if n % BATCH_SIZE == 0:
            scores = x @ y.T
        j = max(sample[n : n + window], key=scores[u].__getitem__)
        if not seen[u, j]:
            user, gain = x[u].copy(), 1 / (1 + np.exp(scores[u, i] - scores[u, j]))
            x[u] += rate * (gain * (y[i] - y[j]) - penalty * user)
            y[i] += trains_items * rate * (gain * user - penalty * y[i])
            y[j] += trains_items * rate * (-gain * user - penalty * y[j])
    assert_allclose(np.vstack(actual), np.vstack([x, y]), atol=1e-5)


def test_bpr_reports_divergence():
    with pytest.raises(DivergenceError, match="`rate` 1000"):
        BPR(rate=1000.0).fit(generate_domain(0))


@QUICK
@given(EVENTS)
def test_rp3beta_equals_reference_walk(events):
    model = RP3beta(alpha=0.7, beta=0.4).fit(build_history(events))
    matrix = model.seen.toarray()
    to_items, to_users = (m / m.sum(axis=1, keepdims=True) for m in (matrix, matrix.T))
    expected = to_users**0.7 @ to_items**0.7 / matrix.sum(axis=0) ** 0.4
    np.fill_diagonal(expected, 0)
    assert_allclose(score_all(model).clip(0), matrix @ expected, rtol=1e-5)


def test_rp3beta_keeps_each_items_largest_transitions():
    full, pruned = (RP3beta(neighbours=k).fit(generate_domain(0)).similarity for k in (99, 3))
    assert_allclose(*(np.sort(matrix.toarray())[:, -3:] for matrix in (full, pruned)))
    assert set(np.diff(pruned.indptr)) == {3}


@pytest.mark.parametrize(("factors", "stored_cells"), [(4, 0), (4, 100), (256, 10**6)])
def test_gfcf_equals_reference_filters(factors, stored_cells, monkeypatch):
    monkeypatch.setattr("crossfold.cross_network.models.gfcf.MAX_STORED_CELLS", stored_cells)
    rows = pd.concat([generate_domain(0), generate_domain(1).eval("user = user // 2")[::9]])
    model = GFCF(factors=factors, alpha=0.5).fit(rows)
    matrix = model.seen.toarray()
    roots = np.sqrt(matrix.sum(axis=0))
    normalised = matrix / np.sqrt(matrix.sum(axis=1, keepdims=True)) / roots
    vectors = np.linalg.svd(normalised, full_matrices=False)[2][:factors].T
    low_pass = vectors @ vectors.T * roots / roots[:, None]
    expected = matrix @ (normalised.T @ normalised + 0.5 * low_pass)
    assert_allclose(score_all(model), expected, atol=1e-3)


@QUICK
@given(EVENTS, st.sampled_from([3, 100]))
def test_slist_equals_reference_regression(events, max_items):
    rows = pd.DataFrame(events, columns=["user", "item"])
    rows["time"] = 1_600_000_000 + 86_400 * rows.index
    options = {"alpha": 0.3, "position_decay": 2.0, "inference_decay": 3.0, "half_life": 10.0}
    model = SLIST(ridge=0.5, max_items=max_items, **options).fit(history := build_history(rows))
    one_hot = np.eye(len(model.items))[:, model.columns]
    gram, cross, profiles = 0.5 * np.eye(len(model.columns)), 0, []
    for _, own in rows.groupby("user"):
        weight = 0.5 ** ((history.edges[-1] - own["time"].max()) / 86_400 / 10)
        sequence = one_hot[model.items.encode(own["item"])]
        sequence = sequence[sequence.any(axis=1)]
        steps, items = np.arange(len(sequence)), sequence.any(axis=0) * 1.0
        examples = [(0.3, items, items)] if items.any() else []
        for cut in steps[1:]:
            before = np.exp(-steps[:cut][::-1] / 2) @ sequence[:cut]
            examples.append((0.7, before, np.exp(-steps[:-cut] / 2) @ sequence[cut:]))
        for share, inputs, targets in examples:
            gram += share * weight * np.outer(inputs, inputs) / inputs.sum() ** 2
            cross += share * weight * np.outer(inputs, targets) / inputs.sum()
        profiles.append(np.exp(-steps[::-1] / 3) @ sequence)
    expected = profiles @ np.linalg.solve(gram, cross) @ one_hot.T
    assert_allclose(score_all(model).clip(0), expected.clip(0), atol=1e-4)
    assert bool(model.caveat) == (max_items < len(model.items))


def test_cmf_converges_to_the_normal_equations_with_empty_rows_missing():
    model = CMF(factors=6, passes=150, source_weight=0.3).fit(history := get_two_domains())
    relations = [
        (model.seen.toarray(), model.item_factors, 1, *model.loss_parameters),
        (
            model.source_columns.encode_history(history).toarray(),
            model.source_factors / 0.3**0.5,
            0.3,
            *model.source_parameters,
        ),
    ]
    for user, actual in enumerate(model.user_factors):
        parts = [(matrix[user], *rest) for matrix, *rest in relations if matrix[user].any()]
        assert_allclose(actual, solve_weighted_ridge(parts), atol=2e-3)
    for matrix, columns, *parameters in relations:
        users = matrix.any(axis=1)
        parts = [[(column, model.user_factors[users], *parameters)] for column in matrix[users].T]
        assert_allclose(columns, list(map(solve_weighted_ridge, parts)), atol=5e-3)


def test_emcdr_maps_new_users_by_ridge_regression_on_shared_users():
    model = EMCDR(factors=6, mapping="linear", ridge=2.0).fit(history := get_two_domains())
    source, is_new = model.source_columns.encode_history(history).toarray(), history.is_new
    loss = model.source_factors, 1, *model.source_parameters
    inputs = np.array([solve_weighted_ridge([(row, *loss)]) for row in source])
    inputs /= np.linalg.norm(inputs, axis=1, keepdims=True).clip(1e-9)
    is_shared, own = source.any(axis=1) & ~is_new, IALS(factors=6).fit(history).user_factors
    inputs -= inputs[is_shared].mean(axis=0)
    x, y = inputs[is_shared], own[is_shared] - (mean := own[~is_new].mean(axis=0))
    mapped = mean + inputs @ np.linalg.solve(x.T @ x + 2 * np.eye(6), x.T @ y)
    assert_allclose(model.user_factors, np.where(is_new[:, None], mapped, own), atol=1e-3)


def test_fit_mlp_learns_a_nonlinear_mapping():
    inputs = np.random.default_rng(0).uniform(-2, 2, (300, 3))
    outputs = np.sin(1.5 * inputs)
    first, bias, second = fit_mlp(inputs, outputs, 0.01, 0)
    linear_error = np.linalg.lstsq(inputs, outputs)[1].sum()
    assert np.square(np.tanh(inputs @ first + bias) @ second - outputs).sum() < linear_error / 5


@pytest.mark.parametrize(
    ("splitter", "names"),
    [
        (ColdStartUserSplitter(), ["cmf", "emcdr"]),
        (RandomHoldoutSplitter(refit=False), ["ials", "bpr", "rp3beta", "gfcf", "slist", "cmf"]),
    ],
)
def test_models_find_planted_tastes(splitter, names):
    dataset = Dataset(generate_domain(0), source_domains={"other": generate_domain(1)})
    few = {name: {"factors": 4} for name in ("ials", "gfcf", "cmf", "emcdr")}
    models = [{"class": name, "settings": few.get(name, {})} for name in ["popular", *names]]
    result = evaluate_models(dataset, splitter, models, "recall@15")
    recall = result.leaderboard.set_index("model")["value"]
    assert recall["popular"] < 0.4
    assert (recall[names] > 0.8).all()


@pytest.mark.parametrize("model_class", MODELS[1:])
def test_update_users_changes_only_the_updated_users_scores(model_class):
    history, scores = get_two_domains(), []
    user, item = history.events.iloc[-1][["user", "item"]]
    fitted = history.withhold_events(history.events.index < len(history.events) - 1, None)
    for new_item in item, np.flatnonzero(history.matrix().toarray()[user] == 0)[0]:
        events = history.events.copy()
        events.loc[events.index[-1], "item"] = new_item
        model = model_class().fit(fitted)
        model.update_users(type(history)(**history.__getstate__() | {"events": events}))
        scores.append(score_all(model))
    assert np.flatnonzero(~np.isclose(*scores, atol=1e-4).all(axis=1)).tolist() == [user]


@pytest.mark.parametrize("model_class", MODELS)
@pytest.mark.parametrize("events", [["ax"], ["ax", "bx"], ["ax", "ay", "bz"]])
def test_minimal_data_gives_finite_scores(model_class, events):
    source = pd.DataFrame({"user": ["a", "c"], "item": "s"})
    model = model_class().fit(build_history(map(tuple, events), source_domains={"other": source}))
    assert np.isfinite(model.score_user_ids(["a", "c", "unknown"])).all()


@pytest.mark.parametrize("model_class", [CMF, EMCDR])
def test_recommend_from_posts_equals_a_new_users_list(model_class, tmp_path):
    posts, rows, items = open_networks()
    history, topics = whole_history(
        posts, rows[rows["user"] != "u1"], items, topics=TwitterLDA(topics=2, sweeps=1)
    )
    storage.save(model_class(factors=6).fit(history), tmp_path / "model")
    model = storage.load(tmp_path / "model")
    actual = recommend_from_posts(model, topics, posts[posts["user"] == "u1"], k=5)
    pd.testing.assert_frame_equal(actual, model.recommend("u1", k=5), rtol=1e-3)
    storage.save(model_class().fit(get_two_domains()), tmp_path / "other")
    with pytest.raises(InputError, match="`source_domains`"):
        storage.load(tmp_path / "other").score_posts(history.posts)


@pytest.mark.parametrize(("row_count", "neighbours"), [(200, None), (800, 100)])
def test_itemknn_chooses_neighbours_by_users_per_item(row_count, neighbours):
    rows = generate_domain(0)[:row_count]
    models = ItemKNN().fit(rows), ItemKNN(neighbours=neighbours).fit(rows)
    assert [model.similarity is None for model in models] == [neighbours is None] * 2
    assert_allclose(*map(score_all, models))
