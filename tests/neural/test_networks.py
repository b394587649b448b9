"""The packed transformer and the graph propagation, against slow references."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossfold.cross_network import LightGCN, SASRec, Sequences
from crossfold.cross_network.neural.packing import cut_windows, iter_batches, pack_windows

torch = pytest.importorskip("torch")

from crossfold.cross_network.neural.lightgcn_network import LightGCNNetwork  # noqa: E402
from crossfold.cross_network.neural.sasrec_network import Dropout  # noqa: E402

ITEM_COUNT, MAX_LENGTH = 9, 5
HISTORIES = st.lists(st.lists(st.integers(0, ITEM_COUNT - 1), max_size=13), max_size=6).map(
    lambda histories: [*histories, [0, 1]]
)


def build_sequences(histories):
    users = np.repeat(np.arange(len(histories)), list(map(len, histories)))
    return Sequences(users, np.concatenate(histories).astype(int), len(histories), ITEM_COUNT)


def build_transformer(data):
    torch.manual_seed(0)
    network = SASRec(factors=8, layers=2, heads=2, max_length=MAX_LENGTH).build_network(data)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return network.double().eval()


def encode_window(network, items):
    """Return the states of one window, from PyTorch's own transformer layer."""
    positions = network.positions.weight[: len(items)].flip(0)
    states = network.norm(network.items.weight[items] + positions)
    for block in network.blocks:
        layer = torch.nn.TransformerEncoderLayer(8, 2, 16, 0, "gelu", dtype=torch.float64)
        attention = layer.self_attn
        attention.in_proj_weight, attention.in_proj_bias = block.projection.parameters()
        attention.out_proj = block.output
        layer.linear1, _, layer.linear2 = block.feed_forward
        layer.norm1, layer.norm2 = block.attention_norm, block.feed_forward_norm
        states = layer(states, torch.ones(len(items), len(items), dtype=torch.bool).triu(1))
    return states


@settings(max_examples=15)
@given(HISTORIES)
def test_sasrec_factors_match_unpacked_reference(histories):
    network = build_transformer(data := build_sequences(histories))
    for actual, items in zip(network.compute_factors(data)[0], histories, strict=True):
        expected = encode_window(network, items[-MAX_LENGTH:])[-1] if items else 0 * actual
        torch.testing.assert_close(actual, expected)


@settings(max_examples=15)
@given(HISTORIES, st.sampled_from([4, ITEM_COUNT]))
def test_sasrec_loss_matches_unpacked_reference(histories, sample_size):
    network, losses = build_transformer(data := build_sequences(histories)), []
    torch.manual_seed(1)
    negatives = torch.randint(ITEM_COUNT, [sample_size]).tolist()
    for items in histories:
        for end in range(len(items) - 1, 0, -MAX_LENGTH):
            start = max(0, end - MAX_LENGTH)
            logits = encode_window(network, items[start:end]) @ network.items.weight.T
            for row, target in zip(logits, items[start + 1 : end + 1], strict=True):
                candidates = row if sample_size == ITEM_COUNT else row[[target, *negatives]]
                losses.append(candidates.logsumexp(0) - row[target])
    torch.manual_seed(1)
    batch = pack_windows(*cut_windows(data.offsets, MAX_LENGTH))
    actual = network.compute_loss(data, batch, sample_size)
    torch.testing.assert_close(actual, torch.stack(losses).mean())


@given(HISTORIES, st.integers(1, 20))
def test_batches_hold_each_transition_once(histories, batch_size):
    data = build_sequences(histories)
    ends, lengths = cut_windows(data.offsets, MAX_LENGTH)
    batches = [pack_windows(ends[i], lengths[i]) for i in iter_batches(lengths, batch_size)]
    rows = np.concatenate([batch.rows for batch in batches])
    assert sorted(rows) == np.flatnonzero(np.diff(data.users) == 0).tolist()
    assert all(batch.grid.size <= 2 * len(batch.rows) for batch in batches)


def test_dropout_has_its_probability_and_keeps_the_mean():
    torch.manual_seed(0)
    values = Dropout(0.3)(torch.ones(33_333, 3))
    np.testing.assert_allclose((values == 0).float().mean(0), 0.3, atol=0.01)
    assert values.max().item() == pytest.approx(1 / 0.7)


def compute_layers(matrix, vectors, layer_count):
    dense = torch.tensor(matrix.toarray())
    edges = torch.block_diag(dense, dense.T).roll(len(dense), dims=1)
    scales = edges.sum(1).clamp(min=1) ** -0.5
    adjacency = scales[:, None] * edges * scales
    return torch.stack([adjacency.matrix_power(n) @ vectors for n in range(layer_count + 1)])


@settings(max_examples=15)
@given(HISTORIES, st.integers(1, 3))
def test_lightgcn_factors_loss_and_gradient_match_dense_reference(histories, layer_count):
    torch.manual_seed(0)
    matrix, user_count = build_sequences(histories).matrix, len(histories)
    network = LightGCNNetwork(matrix, 4, layer_count)
    vectors = torch.nn.init.normal_(network.vectors)
    expected = compute_layers(matrix, vectors, layer_count).mean(0)
    torch.testing.assert_close(torch.cat(network.compute_factors(matrix)), expected)

    triples = torch.cat([torch.randint(user_count, [1, 7]), torch.randint(ITEM_COUNT, [2, 7])])
    triples[1:] += user_count
    users, positives, negatives = expected[triples]
    margins = (users * positives).sum(1) - (users * negatives).sum(1)
    expected_loss = -margins.sigmoid().log().mean() + 0.1 / 2 * vectors[triples].square().sum() / 7
    actual_loss = network.compute_loss(triples, 0.1)
    torch.testing.assert_close(actual_loss, expected_loss)
    gradients = (torch.autograd.grad(loss, vectors) for loss in (actual_loss, expected_loss))
    torch.testing.assert_close(*gradients)


@given(HISTORIES)
def test_lightgcn_negatives_are_uniform_over_unseen_items(histories):
    torch.manual_seed(0)
    histories = [*histories, list(range(ITEM_COUNT))]
    network = LightGCNNetwork(build_sequences(histories).matrix, 2, 1)
    for user, items in enumerate(histories):
        negatives, counts = network.sample_negatives(torch.full([2000], user)).unique(
            return_counts=True
        )
        unseen = sorted(set(range(ITEM_COUNT)) - set(items))
        assert negatives.tolist() == (unseen or [ITEM_COUNT - 1])
        assert counts.max() < 1.5 * counts.min()


def test_sasrec_optimiser_has_a_lower_rate_for_shared_matrices():
    model = SASRec(factors=8, learning_rate=0.01)
    network = model.build_network(build_sequences([[0, 1]]))
    groups = model.create_optimiser(network).param_groups
    rates = {parameter: group["lr"] for group in groups for parameter in group["params"]}
    assert set(rates) == set(network.parameters())
    assert rates[network.blocks[0].projection.weight] < rates[network.items.weight] == 0.01


def test_lightgcn_optimiser_keeps_its_step_size_as_gradients_shrink():
    model = LightGCN(factors=2, learning_rate=0.01)
    network = model.build_network(build_sequences([[0, 1]]))
    optimiser, vectors = model.create_optimiser(network), network.vectors
    for gradient in [1e-7] * 10 + [1e-9] * 120:
        previous, vectors.grad = vectors.detach().clone(), torch.full_like(vectors, gradient)
        optimiser.step()
    np.testing.assert_allclose(previous - vectors.detach(), 0.01, rtol=0.05)
