import re
from typing import Any

import numpy as np
import pytest

import galvan

LIBRARY = galvan.compile_shader("""
    #include <metal_stdlib>
    using namespace metal;

    kernel void axpy(device float* y, device const float* x, constant float& a, constant int& offset,
                     uint i [[thread_position_in_grid]]) {
      y[i] += a * x[i] + offset;
    }

    kernel void casts(device float* y, constant half& h, constant int3& v, constant long* wide) {
      y[0] = h; y[1] = v.z; y[2] = wide[1] >> 40;
    }

    kernel void sizes(device uint* y, uint2 group [[dispatch_threads_per_threadgroup]],
                      uint2 i [[thread_position_in_grid]]) {
      threadgroup uint shared[8];
      if (i.x + i.y == 0) shared[y[0]] = group.x;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      if (i.x + i.y == 0) { y[0] = shared[y[1]]; y[1] = group.y; }
    }

    struct Arrays { device float* each[2]; };
    kernel void swap_in(constant Arrays& arrays, uint i [[thread_position_in_grid]]) {
      arrays.each[0][i] = arrays.each[1][i];
    }

    struct Messages { uint count; char file[128]; char function[128]; char text[250]; uint line; };
    kernel void complain(constant bool& is_wrong, device Messages* log) {
      if (!is_wrong) return;
      log->count = 1; log->file[0] = 'a'; log->function[0] = 'f'; log->text[0] = '!'; log->line = 7;
    }
""")


def ones(count: int = 3) -> Any:
    return np.ones(count, np.float32)


def test_arrays_are_written_in_place_with_a_thread_for_each_element() -> None:
    y = ones(2000)
    LIBRARY.axpy(y[1:], np.arange(1999, dtype=np.float32), 2.0, -1)
    assert y.tolist() == [1, *range(0, 3998, 2)]


def test_one_array_may_be_passed_twice() -> None:
    y = ones()
    LIBRARY.axpy(y, y, 2.0, 0)
    assert y.tolist() == [3, 3, 3]


def test_one_launch_may_ask_for_the_sanitizer() -> None:
    with pytest.raises(galvan.SanitizerError, match="out-of-bounds"):
        LIBRARY.axpy(ones(), ones(), 2.0, 0, threads=4, sanitize=True)


def test_casts_and_lists() -> None:
    y = ones()
    LIBRARY.casts(y, 1.5, [1, 2, 3], (0, 5 << 40), threads=1, arg_casts={1: "fp16", 2: "int32"})
    assert y.tolist() == [1.5, 3, 5]


@pytest.mark.parametrize(
    ("options", "group"),
    [
        ({"threads": 5}, [5, 1]),
        ({"threads": 5000}, [1024, 1]),
        ({"threads": (5, 5)}, [1024, 1]),
        ({"threads": (8, 8), "group_size": (4, 2)}, [4, 2]),
    ],
)
def test_the_size_of_a_group(options: dict[str, Any], group: list[int]) -> None:
    y = np.zeros(2, np.int32)
    LIBRARY.sizes(y, **options)
    assert y.tolist() == group


def test_attributes() -> None:
    assert dir(LIBRARY) == ["axpy", "casts", "complain", "sizes", "swap_in"]
    assert not hasattr(LIBRARY, "missing")
    kernel = LIBRARY.sizes
    assert (kernel.max_threads_per_threadgroup, kernel.thread_execution_width) == (1024, 32)
    assert kernel.static_thread_group_memory_length == 32


def test_a_list_of_arrays_gives_their_addresses() -> None:
    y = ones()
    LIBRARY.swap_in([y, 4 * y], threads=2)
    assert y.tolist() == [4, 4, 1]


def test_the_error_buffer() -> None:
    LIBRARY.complain(False, threads=1, error_buf_idx=1)
    with pytest.raises(galvan.Error, match="a:7: in f: !"):
        LIBRARY.complain(True, threads=1, error_buf_idx=1)


def test_a_compile_error() -> None:
    with pytest.raises(SyntaxError, match=r"test_compile_shader.py:\d+:\d+: error: .*'nothing'"):
        galvan.compile_shader("kernel void k(device int* y) { *y = nothing; }")


Y = ones()


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((Y, Y, 1.0), {}, TypeError, "expected 4 arguments (y, x, a, offset), found 3"),
        (
            (Y, Y.astype("f2"), 1.0, 0),
            {},
            TypeError,
            "argument 1 ('x'): expected float32 for float, found float16",
        ),
        ((Y, Y, 1, 0), {}, TypeError, "argument 2 ('a'): expected float32 for float, found int64"),
        ((Y, Y, 1.0, 0.5), {}, TypeError, "argument 3 ('offset'): expected int32 for int, found float32"),
        ((Y, Y, 1.0, [1]), {}, TypeError, "found int64; arg_casts='int32' converts it"),
        ((Y, Y, 1.0, 2**40), {}, ValueError, "argument 3 ('offset'): 1099511627776 does not fit int32"),
        (
            (1.0, Y, 1.0, 0),
            {},
            TypeError,
            "argument 0 ('y'): expected an array, since the parameter is not const",
        ),
        ((np.broadcast_to(Y, 3), Y, 1.0, 0), {}, ValueError, "argument 0 ('y'): the array is read-only"),
        ((Y, [], 1.0, 0), {}, ValueError, "argument 1 ('x'): the list is empty"),
        ((Y, [Y], 1.0, 0), {}, TypeError, "a list of arrays gives pointers, not float"),
        ((Y, Y, 1.0, 0), {"arg_casts": "fp8"}, ValueError, "expected a cast among fp16, bf16, int32"),
        ((Y, Y, 1.0, 0), {"group_size": (1, 1)}, ValueError, "expected 1 extents, as `threads` has, found 2"),
        ((Y, Y, 1.0, 0), {"group_size": 1025}, ValueError, "has 1025 threads; the limit is 1024"),
        ((Y, Y, 1.0, 0), {"threads": (1, 1, 1, 1)}, ValueError, "threads: expected 1 to 3 extents, found 4"),
    ],
)
def test_rejections(arguments: Any, options: dict[str, Any], error: type[Exception], message: str) -> None:
    with pytest.raises(error, match="cannot launch 'axpy': .*" + re.escape(message)):
        LIBRARY.axpy(*arguments, **options)
    assert Y.tolist() == [1, 1, 1]
