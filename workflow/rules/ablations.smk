# The `ablations` target: variants of the cross-network model.


rule run_variant:
    """Tune, fit and score one variant in one experiment."""
    input:
        get_inputs("run_variant"),
    output:
        PATHS.get_scores_path(NAME),
        PATHS.get_query_scores_path(NAME),
    log:
        PATHS.get_log_path("run_variant", NAME),
    benchmark:
        PATHS.get_benchmark_path("run_variant", NAME)
    wildcard_constraints:
        name="ablations/.+",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_by_input(1500, 20),
        runtime=scale_by_input(20, 1),
    params:
        request=get_request("run_variant"),
    script:
        "../scripts/run-variant.py"


rule judge_ablations:
    """Compare each variant with the whole model."""
    input:
        get_inputs("judge_ablations", "ablations"),
    output:
        PATHS.get_findings_path("ablations"),
    log:
        PATHS.get_log_path("judge_ablations", "ablations"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_by_input(1000, 20),
        runtime=scale_by_input(10, 1),
    params:
        request=get_request("judge_ablations", "ablations"),
    script:
        "../scripts/judge-ablations.py"


rule publish_ablations:
    """Their figures, tables and page."""
    input:
        get_inputs("publish_ablations", "ablations"),
    output:
        mark_for_report(list_ablation_files(PATHS), "Ablations"),
    log:
        PATHS.get_log_path("publish_ablations", "ablations"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_by_input(1000, 20),
        runtime=scale_by_input(10, 1),
    params:
        request=get_request("publish_ablations", "ablations"),
    script:
        "../scripts/publish-ablations.py"
