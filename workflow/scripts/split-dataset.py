from typing import TYPE_CHECKING

from crossfold.api.stages.split import run_split_stage
from crossfold.study.job_process import run_stage

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

if __name__ == "__main__":
    run_stage(run_split_stage, snakemake.params.request)
