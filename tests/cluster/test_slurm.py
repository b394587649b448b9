import pytest

from support import ROOT, run, snakemake, snakemake_command, tables_in, write_small_study

# This Slurm has no accounting, and is polled more often than a shared one should be.
TEST_CLUSTER = [
    *("--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
]


@pytest.mark.cluster
def test_slurm_tables_equal_local_tables(tmp_path):
    local, cluster = (write_small_study(tmp_path / name) for name in ("local", "cluster"))
    snakemake(local)
    command = snakemake_command(
        "--set-resources",
        "fit_topics:mem_mb=1777",
        "--profile",
        str(ROOT / "workflow/profiles/slurm"),
        *("--default-resources", "slurm_partition=main"),
        *TEST_CLUSTER,
    )
    run(["timeout", "--kill-after", "5", "400", *command], cluster)
    assert tables_in(cluster / "out") == tables_in(local / "out")
    assert "Nothing to be done" in snakemake(cluster).stdout

    jobs = run(
        ["squeue", "--noheader", "--states", "all", "--format", "%T %C %m %k"], cluster
    ).stdout
    assert {line.split()[0] for line in jobs.splitlines()} == {"COMPLETED"}
    requests = [line.split(maxsplit=3)[1:] for line in jobs.splitlines()]
    assert [memory for _, memory, name in requests if "rule_fit_topics" in name] == ["1777M"]
    assert all(int(memory[:-1]) >= 2000 for _, memory, name in requests if "rule_read" in name)
    scoring = [(cpus, int(memory[:-1])) for cpus, memory, name in requests if "score" in name]
    assert len(scoring) == 1  # four jobs, in one small allocation
    assert scoring[0][0] == "1"
    assert scoring[0][1] < 1500
