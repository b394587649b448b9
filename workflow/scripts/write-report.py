from typing import TYPE_CHECKING

from crossfold.study.job_process import run_stage
from crossfold.study.report_stage import run_report_stage

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

if __name__ == "__main__":
    run_stage(run_report_stage, snakemake.params.request)
