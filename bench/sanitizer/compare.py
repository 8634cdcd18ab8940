"""Measures the sanitizer's speed against `oclgrind --data-races`, and its memory against the buffers' size.

Both tools run as whole processes on one core, so the times include starting and compiling.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: tuple[int, int]
    group: tuple[int, int]
    inputs: int
    outputs: int


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_megabytes: float
    output: str


def launches(side: int) -> list[Launch]:
    """One of each kernel, on `side` squared elements; the product of matrices gets a sixteenth of them."""
    n, quarter = side * side, side // 4
    return [
        Launch("saxpy", (n, 1), (256, 1), n, n),
        Launch("tree_sum", (n, 1), (256, 1), n, n // 256),
        Launch("square", (quarter, quarter), (16, 16), n // 16, n // 16),
        Launch("polynomial", (n // 4, 1), (256, 1), n, n),
    ]


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], folder: Path) -> Usage:
    """Fails if the command does, or if it reports anything: these kernels have no fault."""
    # GNU time forks the tool from a small process. Forked from this one, it would inherit NumPy's peak.
    timed = ["time", "--output", "usage", "--format", "%M", *command]
    before = seconds_of_children()
    result = subprocess.run(timed, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0 or result.stderr:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    return Usage(seconds_of_children() - before, float((folder / "usage").read_text()) / 1024, result.stdout)


def run_galvan(galvan: Path, launch: Launch, folder: Path, *options: str) -> Usage:
    np.save(folder / "x.npy", np.arange(launch.inputs, dtype=np.float32))
    command = [str(galvan), "run", str(HERE / "kernels.metal"), "--kernel", launch.kernel, "--device", "cpu"]
    command += ["--grid", "{},{}".format(*launch.grid), "--threadgroup", "{},{}".format(*launch.group)]
    return measure([*command, "--in", "x=x.npy", "--out", f"y=y.npy:{launch.outputs}", *options], folder)


def run_oclgrind(launch: Launch, folder: Path, dump: str = "") -> Usage:
    shutil.copy(HERE / "kernels.cl", folder)
    lines = ["kernels.cl", launch.kernel, "{} {} 1".format(*launch.grid), "{} {} 1".format(*launch.group)]
    lines += [f"<size={launch.inputs * 4} range=0:1:{launch.inputs - 1}>"]
    lines += [f"<size={launch.outputs * 4} fill=0 {dump}>"]
    (folder / "launch.sim").write_text("\n".join(lines) + "\n")
    return measure(["oclgrind-kernel", "--data-races", "--num-threads", "1", "launch.sim"], folder)


def check_equivalence(galvan: Path, folder: Path) -> None:
    for launch in launches(128):
        run_galvan(galvan, launch, folder, "--sanitize")
        dumped = run_oclgrind(launch, folder, "dump").output.splitlines()
        expected = [float(line.split("=")[1]) for line in dumped if "] =" in line]
        np.testing.assert_allclose(np.load(folder / "y.npy"), expected, rtol=1e-4, err_msg=launch.kernel)


def compare_speed(galvan: Path, folder: Path, side: int, repeat: int) -> None:
    print("| Kernel | Threads | Oclgrind, CPU s | Galvan, CPU s | Ratio | Range |\n" + "|---" * 6 + "|")
    for launch in launches(side):
        # The tools take turns, so that a change in the machine's load falls on both.
        pairs = [
            (run_oclgrind(launch, folder).seconds, run_galvan(galvan, launch, folder, "--sanitize").seconds)
            for _ in range(repeat)
        ]
        theirs, ours = map(statistics.median, zip(*pairs, strict=True))
        ratios = [slow / fast for slow, fast in pairs]
        print(
            f"| {launch.kernel} | {launch.grid[0] * launch.grid[1]:,} | {theirs:.2f} | {ours:.3f} "
            f"| {theirs / ours:.0f} | {min(ratios):.0f} to {max(ratios):.0f} |",
            flush=True,
        )


def show_memory(galvan: Path, folder: Path) -> None:
    print("| Elements | Buffers, MB | Peak, MB | Over a launch of 256, MB | Per byte of buffer |")
    print("|---|---|---|---|---|")

    def peak(n: int) -> float:
        return run_galvan(
            galvan, Launch("saxpy", (n, 1), (256, 1), n, n), folder, "--sanitize"
        ).peak_megabytes

    base = peak(256)
    for n in (1_000_000, 10_000_000):
        buffers, used = n * 8 / 2**20, peak(n)
        print(f"| {n:,} | {buffers:.0f} | {used:.0f} | {used - base:.0f} | {(used - base) / buffers:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--galvan", type=Path, default=HERE.parents[1] / "build/bin/galvan")
    parser.add_argument("--side", type=int, default=512, help="a multiple of 64; the kernels get its square")
    parser.add_argument("--repeat", type=int, default=3, help="how many runs each median is taken from")
    arguments = parser.parse_args()
    if not (shutil.which("oclgrind-kernel") and shutil.which("time")):
        sys.exit("this needs Oclgrind and GNU time: apt-get install oclgrind time")

    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    galvan = arguments.galvan.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["GALVAN_CACHE_DIR"] = str(folder / "cache")
        check_equivalence(galvan, folder)
        compare_speed(galvan, folder, arguments.side, arguments.repeat)
        print()
        show_memory(galvan, folder)


if __name__ == "__main__":
    main()
