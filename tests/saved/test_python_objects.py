"""Objects that each release's `storage.save` wrote from Python keep their answers.

`objects-N.zip` holds each of `CASES` in format N, with the answer that its release gave. Run this
file to write the present format's archive.
"""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

from crossfold import Dataset, storage, tagging, topics
from crossfold import cross_network as networks
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.data.simulate_tags import TagSimulator
from crossfold.errors import InputError

DIRECTORY = Path(__file__).parent
ARCHIVES = sorted(DIRECTORY.glob("objects-*.zip"))


@dataclass(kw_only=True, eq=False)
class Doubled(networks.EASE):
    times: int = 2

    def score(self, users):
        return self.times * super().score(users)


class Undeclared(tagging.PopularUser):
    def __init__(self, depth=3):
        self.depth = depth


def create_taggings():
    return TagSimulator(users=15, items=15, tags=25, posts=120).generate_taggings()


def create_tables():
    return NetworkSimulator(
        users=12, items=30, posts=200, interactions=250, themes=2
    ).generate_tables()


def create_cohort():
    source, target, items = create_tables()
    cohort, posts, _ = networks.select_cohort(Dataset(target, items, posts=source))
    return cohort, networks.learn_content(cohort, posts, topics.TwitterLDA(topics=2))


def create_history():
    return networks.build_experiment_history(*create_cohort(), 2)


def create_holdout_ranker():
    model = networks.Ranker(objective="random")
    model.trained_groups = ["new"]  # for a small file
    return model.fit(create_history())


def recommend_tags(model):
    return model.recommend(create_taggings().head(9), k=3)


def recommend_items(model):
    return model.recommend([f"u{n}" for n in range(12)], k=3)


CASES = {
    "unfitted": (lambda: tagging.Ranker(epochs=2), lambda model: pd.DataFrame([model.epochs])),
    "untimed": (
        lambda: tagging.Ranker(without=["tag"]).fit(create_taggings().drop(columns="time")),
        recommend_tags,
    ),
    "foldcons": (
        lambda: tagging.FoldCons(pcm="users").fit(create_taggings()),
        lambda model: model.rerank(recommend_tags(tagging.PopularMix().fit(create_taggings()))),
    ),
    "lda": (
        lambda: topics.LDA(topics=2).fit(create_tables()[0]),
        lambda model: pd.DataFrame(model.distributions(create_tables()[0]["text"][:3])),
    ),
    "steps": (
        create_cohort,
        lambda saved: networks.build_experiment_history(*saved, 2).interactions(),
    ),
    "history": (create_history, lambda saved: recommend_items(networks.TBKNN().fit(saved))),
    "ranker": (lambda: networks.Ranker(updates=9).fit(create_history()), recommend_items),
    "holdout": (create_holdout_ranker, recommend_items),
    "diverged": (lambda: networks.ProposedAsPrinted(rate=9).fit(create_history()), recommend_items),
    "subclass": (lambda: Doubled(times=3, anchors=4).fit(create_history()), recommend_items),
    "undeclared": (lambda: Undeclared().fit(create_taggings()), recommend_tags),
}
USER_CLASSES = [Doubled, Undeclared]


@pytest.mark.parametrize("archive_path", ARCHIVES, ids=lambda path: path.stem)
@pytest.mark.parametrize("name", CASES)
def test_load_old_objects_gives_their_answers_also_after_resaving(name, archive_path, tmp_path):
    with zipfile.ZipFile(archive_path) as archive:
        if name == "holdout" and archive_path.stem < "objects-4":
            pytest.skip("format 4 added it")
        old, expected = archive.extract(name, tmp_path), archive.read(f"{name}.csv")
    storage.save(storage.load(old, USER_CLASSES), tmp_path / "new", USER_CLASSES)
    for path in old, tmp_path / "new":
        actual = CASES[name][1](storage.load(path, USER_CLASSES)).to_csv().encode()
        answers = (pd.read_csv(io.BytesIO(text)) for text in (actual, expected))
        pd.testing.assert_frame_equal(*answers, rtol=1e-3)


@pytest.mark.parametrize(
    ("trusted", "message"),
    [
        ([Doubled, type("Doubled", (), {})], "which of 2 classes named Doubled"),
        ([dataclass(type("Doubled", (), {"__annotations__": {"by": int}, "by": 2}))], "lacks `by`"),
    ],
)
def test_load_rejects_an_ambiguous_or_changed_class(trusted, message, tmp_path):
    with zipfile.ZipFile(ARCHIVES[0]) as archive, pytest.raises(InputError, match=message):
        storage.load(archive.extract("subclass", tmp_path), trusted)


if __name__ == "__main__":
    output = DIRECTORY / f"objects-{storage.FORMAT_VERSION}.zip"
    with (
        TemporaryDirectory() as directory,
        zipfile.ZipFile(output, "x", zipfile.ZIP_LZMA) as archive,
    ):
        for name, (create, query) in CASES.items():
            storage.save(value := create(), Path(directory, name), USER_CLASSES)
            archive.write(Path(directory, name), name)
            archive.writestr(f"{name}.csv", query(value).to_csv())
