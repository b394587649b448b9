"""A task from outside the package runs on the engine as it is."""

import re
from string import ascii_lowercase

from support import ROOT, read_csv, snakemake, write_study


def test_documented_external_task_gets_a_leaderboard(tmp_path):
    page = (ROOT / "docs/development.md").read_text()
    (tmp_path / "next_word.py").write_text(
        re.search(r"```python\n(# next_word.*?)```", page, re.S)[1]
    )
    # The gain must rest on many answers, and the blind model's hits are all on `one`.
    verse = " ".join(f"{{0}}{letter}" for letter in ascii_lowercase) + " one\n"
    (tmp_path / "text.txt").write_text("".join(verse.format(f"w{n % 40}") for n in range(200)))
    section = {
        "datasets": {"verse": "text.txt"},
        "models": [
            "following",
            {"name": "blind", "class": "following", "settings": {"context": 0}},
        ],
        "claims": [{"model": "following", "beats": "blind"}],
    }
    write_study(tmp_path, {"tasks": ["next_word.py:TASK"], "next_word": section})
    snakemake(tmp_path)
    leaderboard = read_csv(tmp_path / "results/tables/leaderboard_next_word.csv").head(2)
    assert leaderboard["model"].tolist() == ["following", "blind"]
    assert leaderboard["recall"][0] > 0.9 > leaderboard["recall"][1]
    assert read_csv(tmp_path / "results/tables/claims.csv")["verdict"].tolist() == ["supported"]
    assert read_csv(tmp_path / "results/tables/tuning.csv")["chosen"].sum() == 1
    assert "Next word" in (tmp_path / "results/report.html").read_text()
