from typing import TYPE_CHECKING

from crossfold.api.stages.score import run_score_stage
from crossfold.study.job_process import run_stage

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

if __name__ == "__main__":
    run_stage(run_score_stage, snakemake.params.request)
