"""Checks and times PyTorch's own operators, and talks as the worker does: DEVICE KERNEL SHAPE"""

import statistics
import sys
from collections.abc import Callable

MISSING_STATUS = 77
LAUNCHES = 25

try:
    import torch
except ImportError:
    print("this Python has no torch", file=sys.stderr)
    sys.exit(MISSING_STATUS)


def operator(kernel: str, columns: int, dtype: torch.dtype) -> Callable[[torch.Tensor], torch.Tensor]:
    """It works on any number of rows, and at their precision."""
    if kernel.startswith("softmax"):
        return lambda x: torch.softmax(x, -1)
    if kernel.startswith("rms_norm"):
        weights = random((columns,), dtype)
        return lambda x: torch.nn.functional.rms_norm(x, (columns,), weights.to(x.dtype), 1e-5)
    right = random((columns, columns), dtype)
    return lambda x: x @ right.to(x.dtype)


def random(shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    return torch.empty(shape, dtype=dtype, device="cuda").uniform_(-1, 1)


def median_seconds(launch: Callable[[], object]) -> float:
    events = [torch.cuda.Event(enable_timing=True) for _ in range(LAUNCHES + 1)]
    for event in events:
        launch()
        event.record()
    torch.cuda.synchronize()
    return statistics.median(events[i].elapsed_time(events[i + 1]) for i in range(LAUNCHES)) * 1e-3


def serve(kernel: str, shape: str) -> None:
    rows, columns = map(int, shape.split("x")[:2])
    dtype, tolerance = (torch.float16, 2e-3) if kernel.endswith("f16") else (torch.float32, 1e-5)
    function = operator(kernel, columns, dtype)
    x = random((rows, columns), dtype)
    sample = slice(None, None, max(rows // 16, 1))
    expected = function(x[sample].double())
    error = float((function(x)[sample] - expected).norm() / expected.norm())
    if not error <= tolerance:
        sys.exit(f"the result is wrong: its relative error is {error:.2g}")
    work = (0, 2 * rows * columns**2) if kernel.startswith("matmul") else (2 * x.nbytes, 0)
    print(f"PyTorch {torch.__version__}", shape, *work, error, sep="\t", flush=True)
    for _ in sys.stdin:
        print("seconds", median_seconds(lambda: function(x)), sep="\t", flush=True)


def main() -> None:
    if not torch.cuda.is_available():
        print("this torch has no CUDA", file=sys.stderr)
        sys.exit(MISSING_STATUS)
    torch.cuda.set_device(sys.argv[1].lower())
    serve(*sys.argv[2:])


if __name__ == "__main__":
    main()
