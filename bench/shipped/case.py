"""What a comparison of a shipped kernel with PyTorch is made of."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from outside.arrays import FLOAT, HALF, Array, DType
from outside.ggml.host import Ggml
from outside.mlx.host import Mlx

# Inputs repeat after a prime number of elements, since drawing them all takes longer than the timing.
PERIOD = 4_000_037


@dataclass(frozen=True)
class Bench:
    mlx: Mlx
    ggml: Ggml
    # As PyTorch names it.
    device: str
    rng: np.random.Generator

    @property
    def is_gpu(self) -> bool:
        return self.device != "cpu"

    @property
    def dtype(self) -> DType:
        """PyTorch has no fast arithmetic on halves on most CPUs."""
        return HALF if self.is_gpu else FLOAT

    def random(self, *shape: int, dtype: DType | None = None) -> Array:
        values = self.rng.standard_normal(min(math.prod(shape), PERIOD), FLOAT)
        return np.resize(values.astype(dtype or self.dtype), shape)

    def tensor(self, array: Array, dtype: DType | None = None) -> torch.Tensor:
        return torch.from_numpy(array.astype(dtype or self.dtype)).to(self.device, copy=True)


@dataclass(frozen=True)
class Case:
    """The kernel has run once, and gave `result`."""

    result: Array
    peer: Callable[[], torch.Tensor]
    operations: int = 0
    # What the result should be, where the peer computes something else.
    expected: torch.Tensor | None = None
    # The kernel works on halves, whatever its result's type.
    stages_halves: bool = False


@dataclass(frozen=True)
class Entry:
    name: str
    make: Callable[..., Case]
    # The arguments of `make` behind the bench. None leaves the entry out on that kind of device.
    on_cpu: tuple[int, ...] | None
    on_gpu: tuple[int, ...]
