"""Runs Galvan or one of its peers, in a process of its own."""

import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORKER = str(HERE / "galvan-bench-worker")
MISSING_STATUS = 77


@dataclass(frozen=True)
class Peer:
    name: str
    runner: str
    device_kind: str | None = None
    # None stands for all but the copy.
    kernels: tuple[str, ...] | None = None

    def has(self, kernel: str) -> bool:
        return self.name == "galvan" or (kernel in self.kernels if self.kernels else kernel != "copy")


ROW_KERNELS = ("rms_norm_f32", "rms_norm_f16", "softmax_f32", "softmax_f16")
PEERS = (
    Peer("galvan", "galvan"),
    Peer("intel", "opencl", "cpu"),
    Peer("pocl", "opencl", "cpu"),
    Peer("c", "c", "cpu", ("copy", "saxpy", "rms_norm_f32", "softmax_f32")),
    Peer("openblas", "openblas", "cpu", ("matmul_f32",)),
    Peer("nvcc", "nvcc", "cuda"),
    Peer("torch", "torch", "cuda", (*ROW_KERNELS, "matmul_f32", "matmul_f16")),
)


@dataclass(frozen=True)
class Round:
    device: str
    device_name: str
    scale: float
    # None on a GPU.
    cores: int | None


@dataclass(frozen=True)
class Timing:
    kernel: str
    version: str
    shape: str
    bytes: float
    operations: float
    error: float
    seconds: float


@dataclass(frozen=True)
class Failure:
    kernel: str
    reason: str


class MissingPeerError(Exception):
    pass


def kernels_and_devices() -> tuple[list[str], dict[str, str]]:
    """The kernels' names, and a description of each device by its id."""
    listing = subprocess.run([WORKER, "list"], stdout=subprocess.PIPE, text=True)
    if listing.returncode != 0:
        sys.exit(1)
    lines = [line.split("\t") for line in listing.stdout.splitlines()]
    kernels = [line[1] for line in lines if line[0] == "kernel"]
    return kernels, {line[1]: f"{line[2]} ({line[3]})" for line in lines if line[0] == "device"}


def environment(peer: Peer, cores: int | None) -> dict[str, str]:
    prefix = Path(os.environ.get("GALVAN_BENCH_PEERS", HERE.parents[1] / ".cache/peers")) / peer.name
    variables = dict(os.environ)
    if prefix.is_dir():
        # Intel's runtime needs the C++ library that came with it.
        variables["LD_LIBRARY_PATH"] = str(prefix / "lib")
    if peer.runner == "opencl":
        if not prefix.is_dir():
            raise MissingPeerError("not installed; see ./dev bench-peers")
        variables["OCL_ICD_VENDORS"] = str(prefix / "etc/OpenCL/vendors")
        # PoCL does not look at the affinity mask.
        variables["POCL_CPU_MAX_CU_COUNT"] = str(cores)
    return variables


def command(peer: Peer, round_: Round, kernels: list[str], shapes: dict[str, str]) -> list[str]:
    if peer.runner == "torch":
        jobs = [f"{kernel}={shapes[kernel]}" for kernel in kernels]
        return [sys.executable, str(HERE / "twins/pytorch.py"), round_.device, *jobs]
    return [WORKER, peer.runner, round_.device, str(round_.scale), *kernels]


def measure(
    peer: Peer, round_: Round, kernels: list[str], shapes: dict[str, str]
) -> Iterator[Timing | Failure]:
    """One result for each kernel. A failure ends the process, so another is started for the rest."""
    cores = sorted(os.sched_getaffinity(0))[: round_.cores]
    while kernels:
        process = subprocess.run(
            command(peer, round_, kernels, shapes),
            env=environment(peer, round_.cores),
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
            capture_output=True,
            text=True,
        )
        if process.returncode == MISSING_STATUS:
            raise MissingPeerError(process.stderr.strip())
        lines = [line.split("\t") for line in process.stdout.splitlines() if "\t" in line]
        for kernel, version, shape, *numbers in lines:
            yield Timing(kernel, version, shape, *map(float, numbers))
        kernels = kernels[len(lines) :]
        if kernels:
            yield Failure(kernels.pop(0), process.stderr.strip() or f"exit status {process.returncode}")
