"""A study as jobs: the pipeline of each task, then its tables and figures, then the report."""

import os
from collections.abc import Iterable

from crossfold.api.pipeline import Pipeline, StageCall
from crossfold.api.section import TaskSection
from crossfold.core.code_digest import compute_code_digest, compute_library_digest
from crossfold.core.planning_cache import compute_digest, get_cached_checksum
from crossfold.study.job import Job
from crossfold.study.plan import Study

MODEL_RULES = ("tune", "fit", "score")


class JobGraph(Pipeline[Job]):
    def __init__(self, study: Study) -> None:
        super().__init__(study.paths)
        self.study = study
        self.add_report_job()

    def create_job(self, call: StageCall, upstream: list[Job], files: Iterable[str]) -> Job:
        stamp = {
            "settings": compute_digest(call.arguments),
            "code": compute_code_digest(*call.references),
            "libraries": compute_library_digest(*call.references),
            "files": compute_digest([os.path.exists(f) and get_cached_checksum(f) for f in files]),
            "inputs": compute_digest([job.stamp for job in upstream]),
        }
        return Job(
            **vars(call),
            stamp=stamp,
            owner=self.study.owner,
            model=call.name.rpartition("/")[2] if call.rule in MODEL_RULES else "",
            upstream_records=[job.record_path for job in upstream],
            inputs=[file for job in upstream for file in job.outputs],
        )

    def add_publish_job(self, section: TaskSection) -> Job:
        task, outputs = section.task, section.list_published_files(self.paths)
        files = [file.removeprefix(self.paths.join_path("")) for file in outputs]
        arguments = {"task": task.name, "paper": task.paper, "files": files}
        upstream, code = [self.add_judge_job(section)], [task.paper and task.paper.report]
        stage = "crossfold.study.publish_stage:run_publish_stage"
        return self.add_job("publish", task.name, arguments, outputs, upstream, code, stage=stage)

    def add_report_job(self) -> Job:
        study = self.study
        published = [self.add_publish_job(section) for section in study.sections.values()]
        papers = {name: section.task.paper for name, section in study.sections.items()}
        arguments = {"papers": papers, "missing": study.missing_datasets, "config": study.config}
        arguments |= {"archive": study.archive}
        outputs, upstream = study.list_report_files(), [*self.list_jobs("judge"), *published]
        code = [paper and paper.report for paper in papers.values()]
        files = study.archive.copies.values()
        stage = "crossfold.study.report_stage:run_report_stage"
        return self.add_job("report", "report", arguments, outputs, upstream, code, files, stage)
