"""No linter follows a "crossfold.module:name" string, so each one is imported here."""

import re

import pytest

from crossfold.api.tasks import BUILTIN_TASKS
from crossfold.core.importing import import_reference
from crossfold.storage.registry import SAVED_CLASSES
from support import ROOT

REFERENCE = re.compile(r"""["'](crossfold(?:\.\w+)+:\w+)["']""")


def list_references():
    """Return the literal references, and those that tasks and the registry build from parts."""
    texts = [path.read_text(encoding="utf-8") for path in (ROOT / "workflow").rglob("*.py")]
    texts += [repr((task, task.models, task.paper)) for task in BUILTIN_TASKS.values()]
    references = {reference for text in texts for reference in REFERENCE.findall(text)}
    return sorted(references | {f"crossfold.{path}" for path, _ in SAVED_CLASSES.values()})


@pytest.mark.parametrize("reference", list_references())
def test_import_reference_resolves_source_reference(reference):
    assert callable(import_reference(reference))
