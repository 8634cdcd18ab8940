"""A shader's later calls, which skip Python's checks; recordings; and the pool."""

import gc
import os
from typing import Any

import mlx.core as mx
import numpy as np
import pytest

import galvan

SOURCE = """
    kernel void axpy(device float* y, device const float* x, constant float& a, constant short& offset,
                     uint i [[thread_position_in_grid]]) {
      y[i] += a * x[i] + offset;
    }

    kernel void shape(device uint* y, constant int* more, uint2 grid [[threads_per_grid]],
                      uint2 group [[dispatch_threads_per_threadgroup]], uint2 i [[thread_position_in_grid]]) {
      if (i.x + i.y == 0) { y[0] = grid.x; y[1] = grid.y; y[2] = group.x; y[3] = group.y; y[4] = more[1]; }
    }

    kernel void crossed(constant int& b [[buffer(3)]], device int* y [[buffer(0)]],
                        constant int& a [[buffer(1)]]) {
      *y = a - b;
    }

    kernel void complain(device uint* log) {}
"""
DOUBLE = galvan.metal_kernel(
    "twice", ["x"], ["y"], "y[thread_position_in_grid.x] += 2 * x[thread_position_in_grid.x];"
)


def ones(count: int = 3) -> Any:
    return np.ones(count, np.float32)


def double(x: Any) -> Any:
    return DOUBLE(
        inputs=[x], output_shapes=[x.shape], output_dtypes=[x.dtype], grid=x.size, threadgroup=4, init_value=1
    )[0]


@pytest.fixture
def library() -> Any:
    """Its kernels have each been called once."""
    library = galvan.compile_shader(SOURCE)
    library.axpy(ones(), ones(), 1.0, 0)
    library.shape(np.zeros(5, np.uint32), [0, 0], arg_casts="int32")
    return library


def test_like_calls_skip_the_checks_and_use_their_own_values(
    library: Any, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.delattr(galvan.ShaderKernel, "_launch")
    y = ones(2000)
    library.axpy(y[1:], np.arange(1999, dtype=np.float32), 2.0, -1)
    library.axpy(y[1:3], y[1:3], 0.0, 5)
    library.axpy(ones(0), ones(0), 1.0, 0)
    assert y.tolist() == [1, 5, 7, *range(4, 3998, 2)]

    seen = np.zeros(5, np.uint32)
    library.shape(seen, [1, 2], arg_casts="int32", threads=(7, np.int64(3)), group_size=[2, 3])
    assert seen.tolist() == [7, 3, 2, 3, 2]
    library.shape(seen, [1, 2, 3], arg_casts="int32", threads=2000)
    assert seen.tolist() == [2000, 1, 1024, 1, 2]


def test_later_calls_keep_to_the_buffer_indices(library: Any) -> None:
    y = np.zeros(1, np.int32)
    for a in (10, 20):
        library.crossed(y, a, None, 1)
        assert y[0] == a - 1


def read_only() -> Any:
    return np.frombuffer(bytes(12), np.float32)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((ones(), np.ones(3, np.int32), 1.0, 0), {}, "expected float32 for float, found int32"),
        ((read_only(), ones(), 1.0, 0), {}, "read-only"),
        ((ones(), np.frombuffer(bytearray(13), np.float32, 3, 1), 1.0, 0), {}, "misaligned"),
        ((ones(), ones(), 1, 0), {}, "expected float32 for float, found int64"),
        ((ones(), ones(), 1.0, 2**15), {}, r"argument 3 \('offset'\): 32768 does not fit"),
        ((ones(), ones(), 1.0, 2**63), {}, "does not fit"),
        ((ones(), ones(), 1.0), {}, "expected 4 arguments"),
        ((ones(), ones(), 1.0, 0), {"arg_casts": "fp16"}, "found float16"),
        ((ones(), ones(), 1.0, 0), {"threads": 3.0}, "expected integers"),
        ((ones(), ones(), 1.0, 0), {"threads": -1}, "out of range"),
        ((ones(), ones(), 1.0, 0), {"group_size": (1, 1)}, "expected 1 extents"),
        ((ones(), ones(), 1.0, 0), {"group_size": 2000}, "the limit is 1024"),
        ((ones(), ones(), 1.0, 0), {"device": "cuda:99"}, "CUDA:99"),
    ],
)
def test_unlike_calls_are_still_checked(library: Any, arguments: Any, options: Any, message: str) -> None:
    with pytest.raises((TypeError, ValueError, galvan.Error), match=message):
        library.axpy(*arguments, **options)


def test_later_calls_follow_the_sanitizer_and_the_environment(
    library: Any, monkeypatch: pytest.MonkeyPatch
) -> None:
    with galvan.sanitize(), pytest.raises(galvan.SanitizerError, match="out-of-bounds"):
        library.axpy(ones(), ones(2), 1.0, 0)
    library.axpy(ones(), ones(), 1.0, 0, sanitize=True)
    library.axpy(ones(), ones(4)[:2], 1.0, 0)
    with pytest.raises(galvan.SanitizerError, match="out-of-bounds"):
        library.axpy(ones(), ones(4)[:2], 1.0, 0, sanitize=True)
    monkeypatch.setenv("GALVAN_DEVICE", "cuda:99")
    with pytest.raises(galvan.DeviceUnavailableError):
        library.axpy(ones(), ones(), 1.0, 0)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_later_calls_work_in_a_forked_child(library: Any) -> None:
    y = ones(5000)
    if (child := os.fork()) == 0:
        try:
            library.axpy(y, y.copy(), 2.0, 0)
        finally:
            os._exit(0 if y.tolist() == [3] * 5000 else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_recording_runs_only_when_replayed_and_sees_new_contents(library: Any) -> None:
    x, y = ones(), ones()
    with galvan.record() as recording:
        library.axpy(y, x, 2.0, 0)
        library.axpy(y, ones(), 0.0, 10)
    assert y.tolist() == [1, 1, 1]
    gc.collect()
    recording.replay()
    x[:] = [1, 2, 3]
    recording.replay()
    assert y.tolist() == [25, 27, 29]

    with galvan.record() as twice:
        recording.replay()
        recording.replay()
    twice.replay()
    assert y.tolist() == [49, 55, 61]


def test_a_recorded_metal_kernel_copies_strided_inputs_and_fills_its_outputs_each_time() -> None:
    x = np.zeros(6, np.float32)
    with galvan.record() as recording:
        y = double(double(x[::2]))
    for first in (1, 5):
        x[:] = range(first, first + 6)
        recording.replay()
        assert y.tolist() == (4 * x[::2] + 3).tolist()


def test_what_cannot_be_recorded_is_refused(library: Any) -> None:
    with galvan.record() as recording:
        with pytest.raises(galvan.Error, match="before its `with` block has ended"):
            recording.replay()
        with pytest.raises(ValueError, match="error_buf_idx cannot be recorded"):
            library.complain(threads=1, error_buf_idx=0)
        with pytest.raises(TypeError, match="each replay writes the outputs"):
            double(mx.ones(3))
    recording.replay()
    with pytest.raises(ValueError, match="the limit is 1024"), galvan.record():
        library.axpy(ones(), ones(), 1.0, 0, group_size=2000)


def test_outputs_come_from_the_pool() -> None:
    cpu = galvan.Device("cpu")
    double(ones(50_000))
    before = cpu.pool_statistics()
    assert before.idle_bytes >= 200_000
    assert before.peak_allocated_bytes >= 200_000
    assert double(ones(50_000)).tolist() == [3] * 50_000
    after = cpu.pool_statistics()
    assert (after.hits, after.misses) == (before.hits + 1, before.misses)
    cpu.release_pool()
    assert cpu.pool_statistics().idle_bytes == 0
