"""The size and opening time of the report of 10 datasets and 20 models, on generated results.

One simulated dataset runs at rolling cut-offs, and its results are repeated under ten
names. Usage: python -m benchmarks.report DIRECTORY. It needs `chromium` on the path.
"""

import shutil
import sys
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from statistics import median

import pandas as pd
from playwright.sync_api import sync_playwright

from crossfold.cross_network.task import TASK
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.evaluation.findings import Findings, load_record, save_record
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study

NAMES = [f"simulated{index}" for index in range(10)]
PAPER_MODELS = ["timepop", "tbknn", "timemf", "unified", "acnrs", "proposed"]
VARIANTS = [
    {"name": f"text_knn_{count}", "class": "text_knn", "settings": {"neighbours": count}}
    for count in range(2, 30, 2)
]
TABLES = ("source", "target", "items")
STUDY = {
    "tune": False,
    TASK.name: {
        "datasets": {NAMES[0]: {name: f"{name}.csv" for name in TABLES}},
        "models": [*PAPER_MODELS, *VARIANTS],
        "topics": {"settings": {"sweeps": 20}},
    },
}
CHROMIUM_OPTIONS = ["--disable-background-networking", "--disable-component-update"]
REPEATS = 5


def write_large_report() -> Path:
    simulator = NetworkSimulator(users=200, items=300, posts=6000, interactions=6000)
    for name, table in zip(TABLES, simulator.generate_tables(), strict=True):
        table.to_csv(f"{name}.csv", index=False)
    jobs = JobGraph(Study(STUDY))
    for job in jobs.values():
        if job.rule == "publish":
            path = jobs.paths.get_findings_path(TASK.name)
            save_record(repeat_findings(load_record(Findings, path)), path)
        job.run()
    return Path(jobs.paths.join_path("report.html")).resolve()


def repeat_findings(findings: Findings) -> Findings:
    def repeat_rows(table: pd.DataFrame) -> pd.DataFrame:
        rows = table[table["dataset"] == NAMES[0]]
        return pd.concat([rows.assign(dataset=name) for name in NAMES], ignore_index=True)

    tables = {k: repeat_rows(v) for k, v in vars(findings).items() if isinstance(v, pd.DataFrame)}
    return replace(
        findings,
        outline=replace(findings.outline, kinds=dict.fromkeys(NAMES, "real")),
        facts=dict.fromkeys(NAMES, findings.facts[NAMES[0]]),
        paper={name: repeat_rows(table) for name, table in findings.paper.items()},
        **tables,
    )


def measure_opening_seconds(report: Path) -> tuple[float, float]:
    """Return the median wall time until the load event, and the renderer process's CPU time."""
    wall_times, cpu_times = [], []
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_OPTIONS)
        for _ in range(REPEATS):
            with browser.new_page() as page:
                page.goto(report.as_uri())
                page.wait_for_selector(".pair-metrics")
                wall_times.append(
                    page.evaluate("performance.getEntries()[0].loadEventStart") / 1000
                )
                session = page.context.new_cdp_session(page)
                session.send("Performance.enable")
                metrics = session.send("Performance.getMetrics")["metrics"]
                cpu_times += [each["value"] for each in metrics if each["name"] == "ProcessTime"]
    return median(wall_times), median(cpu_times)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    with chdir(sys.argv[1]):
        report = write_large_report()
    wall, cpu = measure_opening_seconds(report)
    print(f"{report.stat().st_size / 1e6:.1f} MB, opens in {wall:.2f} s ({cpu:.2f} s of CPU)")
