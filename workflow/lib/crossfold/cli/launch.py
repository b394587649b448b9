"""`crossfold run`: its arguments, signals, terminal output and exit status."""

import re
import signal
import sys
from itertools import chain, pairwise
from pathlib import Path

from crossfold.core.files import read_json
from crossfold.evaluation.paths import ResultPaths
from crossfold.study.result import StudyResult
from crossfold.study.runner import MESSAGE_PREFIX, STOPPED, StudyError, run_study

STUDY_FILE = re.compile(r"(?!-|(.*/)?split\.json$).*\.(ya?ml|json)", re.IGNORECASE)
STUDY_OPTION = re.compile(r"--configfiles?")
FILE_OPTION = re.compile(r"--([\w-]*profile|report[\w-]*|[\w-]*config)")
JOINED_OPTION = re.compile(r"--(configfiles?|profile)=")
MAX_LEADERS, MAX_CLAIMS, MAX_MESSAGES = 12, 5, 8
IN_REPORT = "in the report"


def launch_study(arguments: list[str], verbose: bool) -> None:
    files, options = split_arguments(arguments)
    for signal_number in signal.SIGINT, signal.SIGTERM:
        signal.signal(signal_number, _raise_interrupt)
    try:
        _print_result(run_study(files, snakemake_options=options, verbose=verbose))
    except KeyboardInterrupt as interrupt:
        _print_messages([STOPPED])
        raise SystemExit(128 + interrupt.args[0]) from None
    except StudyError as error:
        _print_result(error.result) if error.result else _print_messages(error.messages)
        raise SystemExit(1) from None


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Return the study files and the rest. Snakemake would keep only the last `--configfile`."""
    parts = (each.split("=", 1) if JOINED_OPTION.match(each) else [each] for each in arguments)
    positional: list[str] = []
    named: list[str] = []
    others = []
    for previous, token in pairwise(chain([""], *parts)):
        is_study = STUDY_FILE.fullmatch(token)
        if STUDY_OPTION.fullmatch(previous) or (previous in named and is_study):
            named.append(token)
        elif is_study and "=" not in token and not FILE_OPTION.fullmatch(previous):
            positional.append(token)
        elif not STUDY_OPTION.fullmatch(token):
            others.append(token)
    return positional + named, others


def _raise_interrupt(signal_number: int, frame: object) -> None:
    raise KeyboardInterrupt(signal_number)


def _print_result(result: StudyResult) -> None:
    if result.has_report:
        tasks = read_json(ResultPaths(str(result.results_directory)).get_leaders_path())
        for task in tasks:
            leaders = _truncate_lines(task["leaders"], MAX_LEADERS // len(tasks), IN_REPORT)
            claims = _truncate_lines(task["claims"], MAX_CLAIMS // len(tasks) or 1, IN_REPORT)
            print(task["title"], *leaders, *claims, sep="\n  ", flush=True)
        _print_messages(result.warnings, IN_REPORT)
        print(f"Report: {_shorten_path(result.report_path)}")
    elif result.has_run:
        _print_messages(result.warnings)
        print(f"Done. The results are in {_shorten_path(result.results_directory)}")


def _print_messages(messages: list[str], hint: str = "with --verbose") -> None:
    for line in _truncate_lines(messages, MAX_MESSAGES, hint):
        print(MESSAGE_PREFIX + line, file=sys.stderr, flush=True)


def _truncate_lines(lines: list[str], max_count: int, hint: str) -> list[str]:
    if len(lines) <= max_count:
        return lines
    return [*lines[: max_count - 1], f"and {len(lines) - max_count + 1} more, {hint}"]


def _shorten_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
