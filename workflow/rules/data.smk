# From raw tables to each split's training and test data.


rule read:
    """Read or simulate a dataset, and record its counts."""
    input:
        get_inputs("read"),
    output:
        PATHS.get_data_path(NAME),
        PATHS.get_metadata_path(NAME),
    log:
        PATHS.get_log_path("read", NAME),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_by_dataset(2000, 20),
        runtime=scale_by_dataset(10, 1),
    params:
        request=get_request("read"),
    script:
        "../scripts/read-dataset.py"


rule fit_topics:
    """Fit topics on training text, and fold in the rest."""
    input:
        get_inputs("fit_topics"),
    output:
        PATHS.get_topics_path(NAME),
    log:
        PATHS.get_log_path("fit_topics", NAME),
    benchmark:
        PATHS.get_benchmark_path("fit_topics", NAME)
    priority: 3
    conda:
        ENVIRONMENT
    threads: choose_topic_threads
    resources:
        mem_mb=scale_by_input(1500, 15),
        runtime=scale_by_input(20, 2),
    params:
        request=get_request("fit_topics"),
    script:
        "../scripts/fit-topics.py"


for task, section in STUDY.sections.items():

    rule:
        """Build one split, and export it for other tools."""
        name:
            f"split_{task}"
        input:
            get_inputs("split"),
        output:
            PATHS.list_split_paths(NAME, section.task.exports),
        log:
            PATHS.get_log_path("split", NAME),
        wildcard_constraints:
            name=f"{task}/.+",
        priority: 3
        conda:
            ENVIRONMENT
        resources:
            mem_mb=scale_by_input(1000, 20),
            runtime=scale_by_input(10, 1),
        params:
            request=get_request("split"),
        script:
            "../scripts/split-dataset.py"
