"""gensim, the optional dependency that fits `lda`."""

import json
import shlex
from importlib import metadata, util

from crossfold.errors import InputError

PREFIX = "./crossfold-lda"  # of the environment that the error message proposes


def has_gensim() -> bool:
    return util.find_spec("gensim") is not None


def require_gensim() -> None:
    if not has_gensim():
        raise InputError(
            "Fitting `lda` needs gensim, which only conda-forge builds for Python 3.14. Run "
            f"`{format_install_command()}`, then use crossfold or python from {PREFIX}/bin. "
            "Or give `crossfold run` the option `--software-deployment-method conda`."
        )


def format_install_command() -> str:
    """Return the shell command that creates an environment with gensim and this crossfold."""
    return (
        f"conda create --yes --prefix {PREFIX} --override-channels --channel conda-forge "
        f"python=3.14 gensim pip && {PREFIX}/bin/pip install {shlex.quote(_get_install_url())}"
    )


def _get_install_url() -> str:
    """Return the clone, wheel or git commit that crossfold came from, as no index has it."""
    for distribution in metadata.distributions(name="crossfold"):
        if text := distribution.read_text("direct_url.json"):
            origin = json.loads(text)
            vcs = origin.get("vcs_info")
            return f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}" if vcs else origin["url"]
    return "PATH_OF_YOUR_CLONE"
