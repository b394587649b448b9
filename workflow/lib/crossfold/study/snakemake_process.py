"""The child process of `run_study`: Snakemake, with its log events sent to the parent."""

import atexit
import gc
import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from snakemake import cli
from snakemake.logging import logger

from crossfold.errors import exit_on_input_error
from crossfold.study.validation import read_study, validate_study

EVENT_KEYS = ("results", "stats", "jobid", "job_id", "rule_name", "wildcards", "done", "total")


def run_snakemake(parent: Connection, arguments: list[str]) -> None:
    options, lock = cli.get_argument_parser().parse_args(arguments), threading.Lock()
    if options.configfile:
        with exit_on_input_error():  # Snakemake reads the files first, and its errors are vague
            validate_study(read_study(options.configfile))

    def send_event(record: logging.LogRecord) -> bool:
        event = {key: value for key, value in vars(record).items() if key in EVENT_KEYS}
        if not (options.dryrun or options.quiet):
            event["event"] = str(getattr(record, "event", ""))
            if str(record.msg).startswith("Nothing to be done"):
                event |= {"event": "up_to_date", "has_targets": bool(options.targets)}
        with lock, suppress(ConnectionError):
            parent.send(event)
        return True

    def stop_with_parent() -> None:
        parent.poll(None)  # the parent sends nothing, so this returns when it has died
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_with_parent, daemon=True).start()
    logger.addFilter(send_event)
    cli.main(arguments)


if __name__ == "__main__":
    gc.set_threshold(500_000)  # collection would slow planning, and the exit
    atexit.register(gc.freeze)
    run_snakemake(Connection(int(sys.argv[1])), sys.argv[2:])
