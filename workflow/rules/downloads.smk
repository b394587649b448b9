# Only while a file is missing: a checkpoint keeps Snakemake from pruning a cluster job's graph.

if DOWNLOADS:

    checkpoint download:
        """Fetch a URL or a catalog entry. Studies share the files, so they are no outputs."""
        output:
            temp(touch(PATHS.join_path("work", "download-{number}"))),
        log:
            PATHS.get_log_path("download", "{number}"),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            source=lambda w: DOWNLOADS[int(w.number)],
        script:
            "../scripts/download.py"
