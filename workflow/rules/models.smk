# Every model on every split. Long jobs go first, so that none is left to run alone at the end.


rule tune:
    """Search a model's settings for each group, on validation data split from training."""
    input:
        get_inputs("tune"),
    output:
        PATHS.get_trials_path(NAME),
    log:
        PATHS.get_log_path("tune", NAME),
    benchmark:
        PATHS.get_benchmark_path("tune", NAME)
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        mem_mb=estimate_model_memory,
        gpu=count_model_gpus,
        runtime=scale_by_input(30, 10),
    params:
        request=get_request("tune"),
    script:
        "../scripts/tune-model.py"


rule fit:
    """Fit a model and build its lists, or read external lists."""
    input:
        get_inputs("fit"),
    output:
        PATHS.get_fits_path(NAME),
    log:
        PATHS.get_log_path("fit", NAME),
    benchmark:
        PATHS.get_benchmark_path("fit", NAME)
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=estimate_model_memory,
        gpu=count_model_gpus,
        runtime=scale_by_input(15, 3),
    params:
        request=get_request("fit"),
    script:
        "../scripts/fit-model.py"


rule score:
    """Measure one group's lists."""
    input:
        get_inputs("score"),
    output:
        PATHS.get_scores_path(NAME),
        PATHS.get_lists_path(NAME),
        PATHS.get_query_scores_path(NAME),
    log:
        PATHS.get_log_path("score", NAME),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_by_input(1000, 20),
        runtime=scale_by_input(5, 0.2),
        scoring=1,  # see the Slurm profile
    params:
        request=get_request("score"),
    script:
        "../scripts/score-lists.py"
