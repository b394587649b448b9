"""Twitter-LDA's sweep against tomotopy's, on two cores, and against the sequential sampler."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.table import Row
from benchmarks.timing import measure_wall_time
from crossfold.data.datasets import read_table
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.topics.text import Lexicon, Tokens, split_blocks, tokenise
from crossfold.topics.twitter_lda import TwitterLDA

WARM_UP_SWEEPS = 5  # sweeps before timing starts
ROUNDS = 5
SWEEPS_PER_ROUND = 10  # consecutive, as in a fit: an idle core has a wake-up latency


def run_benchmark(data: Path | None) -> Iterator[Row]:
    name, posts = _load_posts(data)
    tokens, authors = tokenise(posts["text"]), posts["user"]
    model = TwitterLDA()
    encoded, codes = model.prepare_corpus(tokens, authors)
    sampler, peer = model.create_sampler(encoded, codes), _create_tomotopy_sweep(encoded)
    for _ in range(WARM_UP_SWEEPS):
        sampler.run_sweep()
        peer()
    # Interleaving exposes all three to the same load on the machine.
    cases = (
        (peer, 2),
        (sampler.run_sweep, SWEEPS_PER_ROUND),
        (lambda: sampler.run_sweep(2), SWEEPS_PER_ROUND),
    )
    rounds = [[measure_wall_time(*case) for case in cases] for _ in range(ROUNDS)]
    seconds = np.median(rounds, axis=0)
    peer_speed, one_core, two_cores = (len(encoded.ids) / seconds / 1e6).tolist()
    format_speed = "{:.1f}M tokens/s".format
    yield Row(
        f"Twitter-LDA sweep against tomotopy, one core, {name}",
        format_speed(one_core),
        format_speed(peer_speed),
        one_core / peer_speed,
    )
    yield Row(
        f"Twitter-LDA sweep, two cores against one, {name}",
        format_speed(two_cores),
        format_speed(one_core),
        two_cores / one_core,
    )

    is_held_out = np.random.default_rng(1).random(len(posts)) < 0.1
    sharded, sequential = (
        TwitterLDA(shards=shards, threads=2)
        .fit_tokens(tokens.take_rows(~is_held_out), authors[~is_held_out])
        .perplexity(tokens.take_rows(is_held_out), authors[is_held_out])
        for shards in (len(sampler.copies), 1)
    )
    yield Row(
        f"Twitter-LDA held-out perplexity, {len(sampler.copies)} shards against sequential, {name}",
        f"{sharded:.1f}",
        f"{sequential:.1f}",
        sharded / sequential,
    )


def measure_tomotopy_sweep(tokens: Tokens, sweeps: int = 3) -> float:
    """Return the mean time of a tomotopy sweep on one core, with our vocabulary."""
    sweep = _create_tomotopy_sweep(Lexicon.from_tokens(tokens).encode(tokens))
    return measure_wall_time(sweep, sweeps)


def _create_tomotopy_sweep(tokens: Tokens) -> Callable[[], None]:
    import tomotopy

    ours = TwitterLDA()
    model = tomotopy.LDAModel(k=ours.topics, alpha=ours.alpha, eta=ours.beta, seed=ours.seed)
    model.optim_interval = 0
    for rows in split_blocks(len(tokens)):
        for words in filter(None, tokens.take_rows(rows).to_lists()):
            model.add_doc(words)
    model.train(0, workers=1)
    return lambda: model.train(1, workers=1)


def _load_posts(data: Path | None) -> tuple[str, pd.DataFrame]:
    if data is None:
        simulator = NetworkSimulator(users=500, posts=300_000, themes=60)
        return "simulated tweets", simulator.generate_tables()[0]
    posts, _ = read_table(data / "congress" / "source.parquet", "source")
    return "congress", posts[posts["lang"] == "en"]
