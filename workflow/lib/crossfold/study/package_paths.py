"""The location of the Snakefile and its directories: in an installed wheel, or the checkout."""

import re
from importlib import metadata
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
WORKFLOW_ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[2]
DEFAULT_STUDY = WORKFLOW_ROOT / "config/config.yaml"


def get_version() -> str:
    return next((each.version for each in metadata.distributions(name="crossfold")), "unknown")


def slugify_path(study: Path) -> str:
    """Convert a study file's path to a part of a directory name."""
    name = study.name if study.is_absolute() else str(study)
    return re.sub(r"\W+", "-", name.removesuffix(study.suffix)).strip("-")
