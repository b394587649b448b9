"""PyTorch's devices, global state and weights."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.utils._pytree import tree_map_only

from crossfold.core.training_options import get_training_options
from crossfold.cross_network.neural.sequences import Sequences
from crossfold.errors import InputError

if TYPE_CHECKING:
    from crossfold.cross_network.neural.base import Network, TorchModel


def select_device(model: TorchModel) -> torch.device:
    name = get_training_options().device or model.device
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(
            f"{type(model).__name__}'s `device` is 'cuda', but PyTorch {torch.__version__} finds "
            "no CUDA GPU. Set `device` to 'auto' or 'cpu'."
        )
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def configure_torch(model: TorchModel) -> Iterator[None]:
    """Set the threads and the seed for the block, and restore the caller's afterwards."""
    device, thread_count = select_device(model), torch.get_num_threads()
    torch.set_num_threads(model.torch_threads)
    try:
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            set_seed(model.seed, device)
            yield
    finally:
        torch.set_num_threads(thread_count)


@contextmanager
def configure_inference(model: TorchModel) -> Iterator[None]:
    with configure_torch(model), torch.no_grad():
        yield


def set_seed(seed: int, device: torch.device) -> None:
    """As `torch.manual_seed`, which would also seed devices that are not restored."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


def create_network(model: TorchModel, data: Sequences) -> Network:
    device = select_device(model)
    set_seed(model.seed, device)
    network = model.build_network(data).to(device)
    network.device = device
    return network


def restore_network(model: TorchModel) -> Network:
    network = create_network(model, model.training_data)
    network.load_state_dict(convert_to_tensors(model.weights))
    return network.eval()


def convert_to_arrays(state: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of a `state_dict` that `storage.save` accepts."""
    return tree_map_only(torch.Tensor, lambda part: part.numpy(force=True).copy(), dict(state))


def convert_to_tensors(state: dict[str, Any]) -> dict[str, Any]:
    return tree_map_only(np.ndarray, torch.tensor, state)
