from typing import TYPE_CHECKING

from crossfold.api.stages.fit_topics import run_fit_topics_stage
from crossfold.study.job_process import run_stage

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

if __name__ == "__main__":
    run_stage(run_fit_topics_stage, snakemake.params.request, threads=snakemake.threads)
