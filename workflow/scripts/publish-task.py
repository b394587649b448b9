from typing import TYPE_CHECKING

from crossfold.study.job_process import run_stage
from crossfold.study.stages.publish import publish

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

if __name__ == "__main__":
    run_stage(publish, snakemake.params.request)
