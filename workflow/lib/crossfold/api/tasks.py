"""The built-in tasks, and those that a study names under `tasks`."""

from typing import Any

from crossfold.core.importing import import_reference
from crossfold.cross_network.task import TASK as CROSS_NETWORK
from crossfold.errors import InputError
from crossfold.evaluation.task import Task
from crossfold.tagging.task import TASK as TAGGING

BUILTIN_TASKS = {task.name: task for task in (CROSS_NETWORK, TAGGING)}


def get_task(has_tags: bool) -> Task:
    return TAGGING if has_tags else CROSS_NETWORK


def load_tasks(config: Any) -> dict[str, Task]:
    tasks = dict(BUILTIN_TASKS)
    named = config.get("tasks") if isinstance(config, dict) else None
    for reference in map(str, named) if isinstance(named, list) else ():
        if not isinstance(task := import_reference(reference), Task) or task.name in tasks:
            raise InputError(f"{reference}, under `tasks`, must be a Task with a name of its own.")
        tasks[task.name] = task
    return tasks
