# The study, and how a rule finds its jobs. crossfold.study.jobs says what each job needs.

import os
import re
import sys
from functools import cache
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

WORKFLOW_ROOT = Path(str(workflow.current_basedir)).parents[1]
LIBRARY = str(WORKFLOW_ROOT / "workflow" / "lib")
if os.path.isdir(LIBRARY):  # a checkout: jobs run the code beside this file, and no other copy
    sys.path.insert(0, LIBRARY)
    search_path = filter(None, [LIBRARY, os.environ.get("PYTHONPATH")])
    os.environ.update(PYTHONPATH=os.pathsep.join(search_path))

from crossfold.study.ablations.plan import add_ablation_jobs, list_ablation_files
from crossfold.cross_network.plan import check_topic_library
from crossfold.errors import exit_on_input_error
from crossfold.study import run_status
from crossfold.study.package_paths import DEFAULT_STUDY
from crossfold.study.job_process import JobRequest
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from crossfold.study.validation import read_study
from crossfold.topics.optional import has_gensim

# As a module, the workflow gets its study from the importer, and its handlers are not run.
IS_MAIN = workflow.modifier.is_main_snakefile()
FILES = workflow.configfiles or [
    workflow.main_snakefile if config and not IS_MAIN else DEFAULT_STUDY
]
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
CAN_FIT_LDA = USES_CONDA or has_gensim()

with exit_on_input_error():
    if IS_MAIN or not config:  # read again, since Snakemake takes the name 1.10 for a number
        config.clear()
        config.update(read_study(FILES, workflow.config_settings.config))
    if prefix := workflow.modifier.path_modifier.prefix:  # which it adds to no absolute path
        results = os.path.abspath(Path(prefix, config.get("results", "results")))
        config = config | {"results": results}
    STUDY = Study(config, FILES)
    if not CAN_FIT_LDA:
        check_topic_library(STUDY.config)
    PATHS, DOWNLOADS = STUDY.paths, STUDY.list_pending_downloads()
    REPORT_FILES = STUDY.list_report_files()
    PUBLISHED_FILES = {name: s.list_published_files(PATHS) for name, s in STUDY.sections.items()}

ENVIRONMENT = str(WORKFLOW_ROOT / "envs" / "crossfold.yaml")
NAME = "{name}"  # of a job: the path of its dataset, split or run

if workflow.is_main_process:
    logger.info(f"Results: {PATHS.results}", extra={"results": os.path.abspath(PATHS.results)})
    for missing in STUDY.missing_datasets:
        logger.warning(f"crossfold: leaving out {missing.dataset}: {missing.why}")


wildcard_constraints:
    name=f"({'|'.join(map(re.escape, STUDY.sections))})(/.+)?",


onstart:
    with exit_on_input_error():
        STUDY.lock_results()
    install_signal_handlers()
    if workflow.local_exec:
        # Snakemake weighs every ready job in each round, and its rate limit adds ever more rounds.
        workflow.scheduler.subsample = workflow.scheduler.subsample or 32
        if workflow.scheduling_settings.max_jobs_per_timespan.max_jobs == 100:  # its default
            workflow.scheduler.job_rate_limiter = None
    if not DOWNLOADS:
        run_status.mark_report_outdated(get_jobs())


onsuccess:
    print_messages(run_status.list_warnings(get_jobs()))
    if print_messages(run_status.list_failures(get_jobs())):
        sys.exit(1)


onerror:
    if not STUDY.list_pending_downloads():
        print_messages(run_status.list_failures(get_jobs()))


def print_messages(messages):
    for message in messages:
        print("crossfold:", *message.split(), file=sys.stderr)
    return messages


@cache
def get_jobs():
    """The data decides which jobs there are, so this waits for any download."""
    set_memory_budget()  # the executor is known by now, and the scheduler has not started
    for number in range(len(DOWNLOADS)):
        checkpoints.download.get(number=number)
    with exit_on_input_error():
        jobs = JobGraph(STUDY)
    if workflow.dryrun:
        print_messages(run_status.list_changes(jobs))
    return jobs


def get_job(rule, name):
    if (rule, name) not in get_jobs():
        with exit_on_input_error():
            add_ablation_jobs(get_jobs(), CAN_FIT_LDA)
        if not CAN_FIT_LDA:
            logger.warning(
                "crossfold: leaving out the `lda` ablation: gensim is not installed. "
                "Add `--software-deployment-method conda` to run it."
            )
    return get_jobs()[rule, name]


def get_inputs(rule, name=None):
    """Return the input function of `rule`, which also forces a stale job."""

    def get_job_inputs(wildcards):
        job = get_job(rule, name or wildcards.name)
        if workflow.is_main_process and job.is_stale:
            with exit_on_input_error():
                job.reject_foreign_files()
            workflow.dag.forcefiles.update(job.outputs)
        return job.inputs

    return get_job_inputs


def get_request(rule, name=None):
    """For the script, in a form that Snakemake does not compare: job records decide what reruns."""
    options = {"tolerates_failure": IS_MAIN, "is_retried": not workflow.is_main_process}
    return lambda wildcards: JobRequest(get_job(rule, name or wildcards.name), **options)


def get_exported_splits(wildcards):
    jobs = get_jobs().list_jobs("split")
    return [file for job in jobs if not job.arguments["split"].reseeds for file in job.outputs]


def mark_for_report(files, category):
    """Mark the PNG and CSV files among `files` for `snakemake --report`."""
    options = {"caption": str(WORKFLOW_ROOT / "workflow/report/results.rst"), "category": category}
    return [report(file, **options) if file.endswith((".png", ".csv")) else file for file in files]
