# Verdicts, figures, tables and the report.


report: "../report/workflow.rst"


rule judge:
    """A task's intervals, verdicts and leaderboard."""
    input:
        get_inputs("judge"),
    output:
        PATHS.get_findings_path(NAME),
    log:
        PATHS.get_log_path("judge", NAME),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_by_input(1000, 20),
        runtime=scale_by_input(10, 1),
    params:
        request=get_request("judge"),
    script:
        "../scripts/judge-task.py"


for task, section in STUDY.sections.items():

    rule:
        """A task's figures and tables."""
        name:
            f"publish_{task}"
        input:
            get_inputs("publish", task),
        output:
            mark_for_report(PUBLISHED_FILES[task], section.task.title),
        log:
            PATHS.get_log_path("publish", task),
        conda:
            ENVIRONMENT
        resources:
            mem_mb=scale_by_input(1000, 20),
            runtime=scale_by_input(10, 1),
        params:
            request=get_request("publish", task),
        script:
            "../scripts/publish-task.py"


rule write_report:
    """The whole study on one page."""
    input:
        get_inputs("report", "report"),
    output:
        mark_for_report(REPORT_FILES, "Verdicts"),
    log:
        PATHS.get_log_path("report", "report"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_by_input(1000, 20),
        runtime=scale_by_input(10, 1),
    params:
        request=get_request("report", "report"),
    script:
        "../scripts/write-report.py"
