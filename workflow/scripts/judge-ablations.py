from typing import TYPE_CHECKING

from crossfold.study.ablations.findings import evaluate_ablations
from crossfold.study.job_process import run_stage

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

if __name__ == "__main__":
    run_stage(evaluate_ablations, snakemake.params.request)
