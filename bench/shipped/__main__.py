"""Checks and times the kernels that MLX and ggml ship, unedited, beside PyTorch's operators."""

import argparse
import ctypes
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import numpy as np
import torch

import report
from outside.arrays import HALF
from outside.ggml.host import Ggml
from outside.launcher import Launcher
from outside.mlx.host import Mlx
from peers import Failure, Round, Timing
from shipped import ggml_cases, mlx_cases, tensor_cases
from shipped.case import Bench, Case, Entry

SUITES = {
    "MLX": mlx_cases.HEADLINE,
    "MLX, other shapes": mlx_cases.OTHER_SHAPES,
    "ggml": ggml_cases.ENTRIES,
    "Tensors": tensor_cases.ENTRIES,
}
TURNS = {"cpu": 5, "cuda": 3}
LAUNCHES = 9
# OpenMP's threads spin for a while after their work.
SECONDS_TO_SETTLE = 0.25
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


@dataclass(frozen=True)
class Timer(Launcher):
    """Times the last launch again."""

    lines: list[Sequence[str]] = field(default_factory=list)

    def launch(self, line: Sequence[str], saving: Sequence[str]) -> None:
        self.lines.append(line)
        super().launch(line, saving)

    def seconds(self) -> float:
        time.sleep(SECONDS_TO_SETTLE)
        done = self.call("bench", *self.lines[-1], "--json", "--repeat", str(LAUNCHES))
        return float(json.loads(done.stdout)["median_us"]) * 1e-6


def seconds_of(peer: Callable[[], torch.Tensor]) -> float:
    if peer().is_cuda:
        events = [torch.cuda.Event(enable_timing=True) for _ in range(LAUNCHES + 1)]
        for event in events:
            peer()
            event.record()
        torch.cuda.synchronize()
        return median(events[i].elapsed_time(events[i + 1]) for i in range(LAUNCHES)) * 1e-3
    moments = []
    for _ in range(LAUNCHES + 1):
        peer()
        moments.append(time.perf_counter())
    return float(np.median(np.diff(moments)))


def check(case: Case, bench: Bench) -> float:
    expected = (case.peer() if case.expected is None else case.expected).float().cpu().numpy().ravel()
    error = float(np.linalg.norm(case.result.ravel() - expected) / np.linalg.norm(expected))
    limit = 1e-2 if bench.dtype == HALF else 2e-3 if case.stages_halves else 1e-4
    assert error < limit, f"the result is wrong: its relative error is {error:.2g}"
    return error


def compare(
    entry: Entry, sizes: tuple[int, ...], bench: Bench, timer: Timer, results: report.Results
) -> None:
    case = entry.make(bench, *sizes)
    error = check(case, bench)
    turns = [(timer.seconds(), seconds_of(case.peer)) for _ in range(TURNS[bench.device])]
    results.ratios.setdefault("torch", {})[entry.name] = median(ours / theirs for ours, theirs in turns)
    shape = "x".join(map(str, sizes))
    versions = {"galvan": "Galvan", "torch": f"PyTorch {torch.__version__}"}
    for (peer, version), seconds in zip(versions.items(), zip(*turns, strict=True), strict=True):
        results.add(peer, Timing(entry.name, version, shape, 0, case.operations, error, median(seconds)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench shipped", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="only the kernels whose names contain a NAME"
    )
    parser.add_argument(
        "--device", choices=["cpu", "cuda"], default="cuda" if torch.cuda.is_available() else "cpu"
    )
    parser.add_argument("--galvan", type=Path, default="build/bin/galvan", help="the command to time")
    parser.add_argument("--sources", type=Path, default=".cache/outside", help="the kernels' folder")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results there, for plot.py")
    arguments = parser.parse_args()
    for name in arguments.names:
        if not any(name in entry.name for entries in SUITES.values() for entry in entries):
            parser.error(f"no kernel's name contains {name!r}")
    sources, device = arguments.sources.resolve(), arguments.device
    sys.path.append(str(sources / "gguf-py"))
    os.environ["GALVAN_DEVICE"] = device
    # Galvan's outputs exist before it is timed, so PyTorch must not pay for new pages either.
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)

    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        timer = Timer(arguments.galvan.resolve(), Path(folder), lambda kernel: None)
        hosts = Mlx(timer, sources / "mlx"), Ggml(timer, sources / "ggml")
        bench = Bench(*hosts, device, np.random.default_rng(0))
        devices = json.loads(timer.call("devices", "--json").stdout)["devices"]
        name = next(each["name"] for each in devices if each["id"].lower().startswith(device))
        if processor := None if bench.is_gpu else os.environ.get("GALVAN_CPU"):
            name += f" as {processor}"
        cores = None if bench.is_gpu else len(os.sched_getaffinity(0))
        for suite, entries in SUITES.items():
            results = report.Results(Round(suite, name, 1, cores))
            for entry in entries:
                sizes = entry.on_gpu if bench.is_gpu else entry.on_cpu
                if sizes and any(part in entry.name for part in arguments.names or [""]):
                    try:
                        compare(entry, sizes, bench, timer, results)
                    except AssertionError as error:
                        results.add("galvan", Failure(entry.name, str(error)))
            if results.timings or results.failures:
                print(
                    report.title(results.round), report.as_markdown(results, None), "", sep="\n\n", flush=True
                )
                rounds.append(results)
    if arguments.json:
        arguments.json.write_text(json.dumps(list(map(report.as_json, rounds)), indent=1) + "\n")
    return int(any(results.failures for results in rounds))


if __name__ == "__main__":
    sys.exit(main())
