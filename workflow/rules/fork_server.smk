# Local jobs run their scripts in children of the fork server, since starting Python takes longer
# than most jobs. A `script:` directive calls the function `script` below. Snakemake itself runs the
# script on a cluster or in a software environment.

import inspect
import signal
import threading
from contextlib import nullcontext
from functools import partial

from snakemake.benchmark import benchmarked
from snakemake.exceptions import WorkflowError
from snakemake.script import script as run_script_file

from crossfold.errors import InputError
from crossfold.study.fork_server import ForkServer, kill_descendants
from crossfold.study.job_process import supervise_job

FORK_SERVER, STARTUP_LOCK = ForkServer(), threading.Lock()
ISOLATION_OPTIONS = ("conda_env", "container_img", "env_modules", "shadow_dir")
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def script(*values):
    arguments = inspect.signature(run_script_file).bind(*values).arguments
    request, benchmark = arguments["params"].get("request"), arguments["bench_record"]
    if not (request and workflow.is_main_process) or any(map(arguments.get, ISOLATION_OPTIONS)):
        return run_script_file(*values)
    run_in_child = partial(
        FORK_SERVER.run_script,
        str(WORKFLOW_ROOT / "workflow/rules" / arguments["path"]),
        request.job,
        arguments["threads"],
        arguments["resources"].get("tmpdir"),
        lambda pid: benchmarked(pid, benchmark) if benchmark else nullcontext(),
    )
    try:
        with STARTUP_LOCK:
            STUDY.lock_results()  # a module has no `onstart`
        supervise_job(request, run_in_child)
    except (EOFError, ConnectionError):
        raise WorkflowError("The fork server has exited.") from None
    except (InputError, OSError) as error:
        if not IS_MAIN or isinstance(error, OSError):  # which `onerror` cannot report
            print_messages([str(error)])
        raise WorkflowError(str(error)) from None


def install_signal_handlers():
    """Snakemake would wait for local jobs. It still cancels cluster jobs on KeyboardInterrupt."""

    def stop_run(*_):
        if not FORK_SERVER.is_stopped:
            FORK_SERVER.is_stopped = True
            kill_descendants()
            raise KeyboardInterrupt

    if threading.current_thread() is threading.main_thread():
        for number in STOP_SIGNALS:
            signal.signal(number, stop_run)
