"""The optional dependencies: PyTorch in the extra `neural`, and ONNX Runtime in `encoder`."""

import shlex
import sys
from importlib import util

from crossfold.errors import InputError

# As in pyproject.toml.
TORCH_REQUIREMENT = "torch>=2.16"
ENCODER_REQUIREMENTS = [
    "huggingface-hub>=2.9",
    "onnxruntime>=1.32",
    "platformdirs>=4.16",
    "tokenizers>=1.0",
]


def has_torch() -> bool:
    return util.find_spec("torch") is not None


def has_encoder_extra() -> bool:
    return all(map(util.find_spec, ("huggingface_hub", "onnxruntime", "tokenizers")))


def require_torch(model_name: str) -> None:
    if not has_torch():
        command = _format_install_command(TORCH_REQUIREMENT)
        raise InputError(f"`{model_name}` needs PyTorch, the extra `neural`. Run `{command}`.")


def require_encoder_extra() -> None:
    if not has_encoder_extra():
        raise InputError(
            "The setting `encoder` needs ONNX Runtime, the extra `encoder`. "
            f"Run `{_format_install_command(*ENCODER_REQUIREMENTS)}`. "
            "If it has no build for your Python, use Python 3.14."
        )


def _format_install_command(*requirements: str) -> str:
    return shlex.join([sys.executable, "-m", "pip", "install", *requirements])
