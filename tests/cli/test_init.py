"""`crossfold init` with options: each protocol from the command line alone."""

from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from crossfold import InputError, load_dataset
from crossfold.cli.main import app
from support import generate_domain


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = generate_domain(0, timed=True)
    tables = {"rows": rows, "books": generate_domain(1), "train": rows[rows.index % 10 > 1]}
    for name, table in (tables | {"valid": rows[1::10], "test": rows[::10]}).items():
        table.to_csv(f"{name}.csv", index=False)
    Path("sequences.txt").write_text("1 a b c\n2 b a c\n3 c b a\n")


def run_command(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("sequences.txt --read format=sequences --no-refit", "leave_last_out-0: test pairs: 3"),
        ("rows.csv --splitter random_holdout --test-fraction 0.3", "holdout-0: test pairs: 240"),
        ("rows.csv --splitter global_time --repeat-items", "global_time-0: test pairs: 160"),
        ("rows.csv --splitter cold_start_users --source-domain books.csv", "test pairs: 160"),
        (
            "train.csv --test test.csv --validation valid.csv --no-refit --no-validation-history "
            "--sampled-negatives 9 --sampling with_replacement",
            "given_sampled-0: test pairs: 80",
        ),
    ],
)
def test_init_writes_a_study_of_the_protocol(options, expected):
    run_command(f"init -m popular --target {options}")
    assert expected in run_command("check study.yaml")


def test_init_writes_each_option_under_its_key():
    options = "--no-refit --min-rating 4 --event all --core 2 --metric map@5 --no-tune -m ease"
    run_command(f"init --target rows.csv --attributes a.json {options}")
    dataset = {"target": {"path": "rows.csv"}, "attributes": "a.json", "core": 2}
    assert yaml.safe_load(Path("study.yaml").read_text()) == {
        "results": "results/mine",
        "tune": False,
        "cross_network": {
            "datasets": {"data": dataset | {"min_rating": 4, "events": "all"}},
            "experiments": [{"splitter": "leave_last_out", "refit": False}],
            "models": ["ease"],
            "metric": "map@5",
            "metrics": [],
        },
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sampled-negatives 9", "--sampled-negatives needs --target"),
        ("--target rows.csv --splitter loo", "'loo'"),
        ("--target rows.csv --splitter given", "--splitter given needs --test"),
        ("--target rows.csv --validation valid.csv", "--validation needs --test"),
        ("--target rows.csv --test-fraction 0.1", "`test_fraction`"),
        ("--target rows.csv --min-rating high", "--min-rating.*'high'"),
    ],
)
def test_init_refuses_options_that_make_no_study(options, message):
    with pytest.raises(InputError, match=message):
        run_command(f"init {options}")
    assert not Path("study.yaml").exists()


def test_shared_users_below_makes_higher_ids_other_users():
    domains = {"books": "books.csv"}
    dataset = load_dataset("rows.csv", source_domains=domains, shared_users_below=30)
    assert dataset.source_users.isin(dataset.interactions["user"]).sum() == 30
    assert dataset.counts["users"] == 80 + 50
