from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/fork_server.smk"
include: "workflow/rules/resources.smk"
include: "workflow/rules/downloads.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/reporting.smk"
include: "workflow/rules/ablations.smk"


rule all:
    default_target: True
    input:
        REPORT_FILES,
        list(PUBLISHED_FILES.values()),


rule splits:
    """Only the training data and queries that an outside tool needs."""
    input:
        get_exported_splits,


rule ablations:
    """Which parts and settings of the cross-network model matter."""
    input:
        list_ablation_files(PATHS),
