"""The processes that train one network together under `torchrun`, or a single one."""

import importlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, distributed

from neural_actuator_ros.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Processes:
    """This process is number `rank` of `count`. Only the first writes files."""

    rank: int = 0
    count: int = 1
    device: str = "cpu"

    def from_first(self, value: T) -> T:
        """Return the first process's value in all of them."""
        box = [value]
        if self.count > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def sum_gradients(self, parameters: Iterable[Tensor]) -> None:
        if self.count > 1:
            gradients = [p.grad for p in parameters if p.grad is not None]
            total = torch.cat([gradient.flatten() for gradient in gradients])
            distributed.all_reduce(total)
            parts = total.split([gradient.numel() for gradient in gradients])
            for gradient, part in zip(gradients, parts, strict=True):
                gradient.copy_(part.view_as(gradient))


def claim_device(device: str) -> str:
    """Return `cpu`, or for `cuda` the GPU of this process's local rank."""
    if device == "cuda":
        index = int(os.environ.get("LOCAL_RANK", "0"))
        if index >= torch.cuda.device_count():
            raise InputError(
                f"PyTorch sees {torch.cuda.device_count()} GPUs, too few for this process. "
                "Install its CUDA build, start one process a GPU, or use --device cpu."
            )
        torch.cuda.set_device(device := f"cuda:{index}")
    return device


@contextmanager
def join_processes(device: str = "cpu") -> Iterator[Processes]:
    """Meet the others that `torchrun` started."""
    device = claim_device(device)
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Processes(device=device)
        return
    # Optimizers import this, and its default arguments would keep the group's threads alive until
    # Python exits, where they abort the process.
    importlib.import_module("torch.distributed.nn")
    distributed.init_process_group("gloo" if device == "cpu" else "nccl")
    try:
        yield Processes(distributed.get_rank(), distributed.get_world_size(), device)
    finally:
        distributed.destroy_process_group()
