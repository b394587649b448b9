from typing import TYPE_CHECKING

from crossfold.study.ablations.variant_runs import run_variant
from crossfold.study.job_process import run_stage

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

if __name__ == "__main__":
    run_stage(run_variant, snakemake.params.request)
