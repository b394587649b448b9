"""docs/walkthrough.md, step by step, on simulated data."""

import re
import shlex
import shutil
import sys

from support import ROOT, run, small_taggings


def test_walkthrough_produces_a_table_and_a_model(tmp_path):
    page = (ROOT / "docs/walkthrough.md").read_text()
    columns = re.search(r"```text\n(.*)", page)[1].split(",")
    taggings = small_taggings().set_axis(columns, axis=1)
    taggings[columns[:2]] = taggings[columns[:2]].map(lambda name: name[1:])
    taggings.to_csv(tmp_path / "tags.csv", index=False)
    for text, name in re.findall(r"```\w+\n([#%] (\S+)\n.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(text)

    outputs = {}
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "crossfold":
            outputs[arguments[0]] = run(
                [sys.executable, "-m", program, *arguments], tmp_path
            ).stdout
        elif shutil.which(program):
            outputs[program] = run([program, "-halt-on-error", *arguments], tmp_path).stdout

    lines = outputs["run"].splitlines()
    assert len(lines) <= 15
    assert re.search(r"^\d+ of \d+ jobs, about \d+ (s|min) left$", outputs["run"], re.MULTILINE)
    assert "leads with nDCG@10" in outputs["run"]
    assert "recent beats popular_mix on movies: " in outputs["run"]
    assert lines[-1] == "Report: results/report.html"
    assert "Chose fade = " in outputs["fit"]
    assert len(re.findall(r"^7,52,", outputs["recommend"], re.MULTILINE)) == 5
    assert not re.search("Overfull|undefined", outputs.get("pdflatex", ""))

    second_output = run([sys.executable, "-m", "crossfold", "run", "study.yaml"], tmp_path).stdout
    assert second_output.splitlines() == [line for line in lines if " jobs" not in line]


def test_job_error_is_one_message_unless_verbose(tmp_path):
    (tmp_path / "tags.csv").write_text("user,item,tag\nu,i,t\nv,i,t\n")
    (tmp_path / "study.yaml").write_text(
        "tagging: {datasets: {d: tags.csv}, models: [popular_item], repeats: 1}"
    )
    command = [sys.executable, "-m", "crossfold", "run", "study.yaml"]
    process = run(command, tmp_path, check=False)
    (message,) = (line for line in process.stdout.splitlines() if " jobs" not in line)
    assert process.returncode == 1
    assert message.startswith("crossfold: The dataset 'd': No user has two posts")
    assert "Error in rule" in run([*command, "--verbose"], tmp_path, check=False).stdout
