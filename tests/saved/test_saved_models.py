"""Models saved by every release keep their lists.

Each `format-N.zip` holds what `crossfold fit` saved for every built-in model, trained on tiny
simulated data, with query files and the lists that its release gave for them. Run this file to
write the present format's archive.
"""

import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

from crossfold import storage
from crossfold.cli.fit import fit_and_save
from crossfold.cli.recommend import recommend_from_file
from crossfold.core.importing import import_reference
from crossfold.data.simulate_tags import TagSimulator
from crossfold.evaluation.serving import RecommendRequest
from support import MODELS, write_study

DIRECTORY = Path(__file__).parent
FACTOR_MODELS = "pitf timemf unified acnrs proposed ials bpr gfcf cmf emcdr sasrec lightgcn"
SMALL_SETTINGS = {
    "proposed_as_printed": {"factors": 4, "rate": 1e-5, "beta": 0.01},
} | {name: {"factors": 4} for name in FACTOR_MODELS.split()}
SIZES = {
    "tagging": {"users": 15, "items": 15, "tags": 25, "posts": 120},
    "cross_network": {"users": 12, "items": 30, "posts": 100, "interactions": 250, "themes": 2},
}


def recommend_for_file(model_path, kind):
    """Return a saved model's top 10 for the task's file of `kind` (queries or posts)."""
    table = {"path": str(model_path.with_name(f"{model_path.stem.split('-')[0]}.{kind}"))}
    request = RecommendRequest(None, None, None, None, None)._replace(**{kind: table})
    return recommend_from_file(model_path, request, 10, None)


@pytest.mark.parametrize(
    "saved", sorted(DIRECTORY.glob("format-*.zip")), ids=lambda path: path.stem
)
def test_load_old_models_gives_their_lists_also_after_resaving(saved, tmp_path):
    with zipfile.ZipFile(saved) as archive:
        archive.extractall(tmp_path)
    models = list(tmp_path.glob("*.model"))
    assert len(models) >= 19
    for path in models * 2:
        expected_files = list(tmp_path.glob(f"{path.stem}.*.csv"))
        assert expected_files
        for file in expected_files:
            actual = recommend_for_file(path, kind=file.suffixes[0][1:])
            expected = pd.read_csv(file, dtype={"score": float})
            pd.testing.assert_frame_equal(actual, expected, rtol=1e-3, obj=file.name)
        storage.save(storage.load(path), path)


def write_current_version(directory):
    study = {
        task: {
            "datasets": {task: {"format": "simulated", **SIZES[task]}},
            "models": [
                {"name": name, "settings": SMALL_SETTINGS.get(name, {})} for name in MODELS[task]
            ],
        }
        for task in MODELS
    }
    study["cross_network"]["topics"] = {"settings": {"topics": 2}}
    simulator = TagSimulator(**SIZES["tagging"])
    tables = {
        "path": simulator.generate_taggings(),
        "items": simulator.generate_item_texts(simulator.generate_taggings()),
    }
    for key, table in tables.items():
        table.to_csv(directory / f"{key}.csv", index=False)
    study["tagging"]["datasets"]["tagging"] = {key: str(directory / f"{key}.csv") for key in tables}
    write_study(directory, study)
    with zipfile.ZipFile(
        DIRECTORY / f"format-{storage.FORMAT_VERSION}.zip", "x", zipfile.ZIP_LZMA
    ) as archive:
        with zipfile.ZipFile(DIRECTORY / "format-1.zip") as first:
            for name in "tagging.queries", "cross_network.queries", "cross_network.posts":
                archive.write(first.extract(name, directory), name)
        for task in MODELS:
            for name in MODELS[task]:
                path = directory / f"{task}-{name}.model"
                fit_and_save(directory / "study.yaml", task, name, path, threads=1, force=False)
                archive.write(path, path.name)
                reads_posts = (
                    task != "tagging" and import_reference(MODELS[task][name].reference).serves_new
                )
                for kind in ["queries", "posts"][: 1 + reads_posts]:
                    lists = recommend_for_file(path, kind).to_csv(index=False, float_format="%.6g")
                    archive.writestr(f"{path.stem}.{kind}.csv", lists)


if __name__ == "__main__":  # PYTHONPATH=tests python tests/saved/test_saved_models.py
    with TemporaryDirectory() as directory:
        write_current_version(Path(directory))
