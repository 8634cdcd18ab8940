"""MLX's kernels, with the tiles that MLX picks for large problems."""

import struct
from functools import partial

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention

from outside.arrays import BYTE, FLOAT, Array
from outside.launcher import Launch, output
from outside.mlx.host import METAL_TYPES
from shipped.case import Bench, Case, Entry

QUANTISED = ["steel/gemm/gemm.h", "quantized_utils.h", "quantized.h"]
NO_BATCH = [0] * 8
GROUP = 64


def gemm(bench: Bench, m: int, n: int, k: int, transposes: bool = True, as_tensors: bool = False) -> Case:
    a, b = bench.random(m, k), bench.random(*((n, k) if transposes else (k, n)))
    tiles, depth, suffix = (n // 64, m // 64), *((64, "_nax") if as_tensors else (16, ""))
    params = struct.pack("8i3q3i4x", m, n, k, k, b.shape[1], n, *tiles, 0, 0, 0, 0, k // depth, 0)
    constants = dict.fromkeys(["has_batch", "use_out_source", "do_axpby"], False)
    constants |= dict.fromkeys(["align_M", "align_N", "align_K"], True)
    result = bench.mlx.run(
        f"gemm{suffix}",
        [f"steel/gemm/gemm{suffix}.h", f"steel/gemm/kernels/steel_gemm_fused{suffix}.h"],
        f"gemm, {METAL_TYPES[bench.dtype]}, 64, 64, {depth}, 2, 2, false, {transposes:d}, float",
        Launch([a, b, None, output(bench.dtype, m, n), params], (32, 2, 2), tiles, constants=constants),
    )
    left, right = bench.tensor(a), bench.tensor(b).T if transposes else bench.tensor(b)
    return Case(result, lambda: left @ right, 2 * m * n * k)


def attention(bench: Bench, heads: int, length: int, width: int, is_causal: bool = False) -> Case:
    inputs = [bench.random(1, heads, length, width) for _ in range(3)]
    keys = 16 if width == 128 else 32
    params = struct.pack(
        "6if7i12q",
        *(1, heads, width, length, length, 1, width**-0.5, *[length // 32, length // keys] * 2, 0, 0, 0),
        *[heads * length * width, length * width, width] * 4,
    )
    constants = {"align_Q": True, "align_K": True, "do_causal": is_causal, "window_size": 0}
    constants |= dict.fromkeys(["has_mask", "has_sinks", "save_lse"], False)
    element = METAL_TYPES[bench.dtype]
    arguments = [*inputs, output(bench.dtype, *inputs[0].shape), params]
    result = bench.mlx.run(
        "attention",
        ["steel/attn/kernels/steel_attention.h"],
        f"attention, {element}, 32, {keys}, {width}, {width}, 4, 1, {element}, float",
        Launch(arguments, (32, 4), (length // 32, heads), constants=constants),
    )
    peer = partial(scaled_dot_product_attention, *map(bench.tensor, inputs), is_causal=is_causal)
    return Case(result, peer, (2 if is_causal else 4) * heads * length**2 * width)


def decode_attention(bench: Bench, heads: int, length: int, width: int) -> Case:
    inputs = [bench.random(1, heads, rows, width) for rows in (1, length, length)]
    switches = ["has_mask", "query_transposed", "do_causal", "bool_mask", "float_mask", "has_sinks"]
    sizes = [1, length, *[length * width, width] * 2, width**-0.5]
    launch = Launch(
        [*inputs, output(bench.dtype, *inputs[0].shape), *sizes],
        threadgroup=1024,
        threadgroups=heads,
        constants={"window_size": 0} | dict.fromkeys(switches, False),
    )
    instance = f"sdpa_vector, {METAL_TYPES[bench.dtype]}, {width}, {width}"
    result = bench.mlx.run("sdpa_vector", ["sdpa_vector.h"], instance, launch)
    return Case(result, partial(scaled_dot_product_attention, *map(bench.tensor, inputs)))


def quantised(bench: Bench, rows: int, depth: int, bits: int) -> tuple[list[Array], torch.Tensor]:
    """The levels of 4 or 8 bits with their scales and biases, and the matrix that they stand for."""
    levels = bench.rng.integers(0, 2**bits, (rows, depth), BYTE)
    scales, biases = bench.random(rows, depth // GROUP) / 2 ** (bits - 1), bench.random(rows, depth // GROUP)
    groups = bench.tensor(levels).view(rows, -1, GROUP)
    matrix = groups * bench.tensor(scales)[..., None] + bench.tensor(biases)[..., None]
    packed = levels[:, ::2] | levels[:, 1::2] << 4 if bits == 4 else levels
    return [packed, scales, biases], matrix.view(rows, depth)


def quantised_matmul(bench: Bench, m: int, n: int, k: int, bits: int = 4) -> Case:
    """The peer has the weights unpacked already."""
    weights, matrix = quantised(bench, n, k, bits)
    x = bench.random(m, k)
    launch = Launch(
        [*weights, x, output(bench.dtype, m, n), k, n, m, *NO_BATCH], (32, 2, 2), (n // 32, m // 32)
    )
    instance = f"affine_qmm_t, {METAL_TYPES[bench.dtype]}, {GROUP}, {bits}, false, true, false"
    left = bench.tensor(x)
    return Case(bench.mlx.run("qmm", QUANTISED, instance, launch), lambda: left @ matrix.T, 2 * m * n * k)


def quantised_matvec(bench: Bench, rows: int, depth: int, bits: int = 4) -> Case:
    """The peer reads a dense matrix of as many bytes, so it stands for the limit that memory sets."""
    weights, matrix = quantised(bench, rows, depth, bits)
    x = bench.random(depth)
    launch = Launch([*weights, x, output(bench.dtype, rows), depth, rows, *NO_BATCH], (32, 2), (1, rows // 8))
    instance = f"affine_qmv_fast, {METAL_TYPES[bench.dtype]}, {GROUP}, {bits}, false, false"
    result = bench.mlx.run("qmv", QUANTISED, instance, launch)
    vector, same_bytes = bench.tensor(x), matrix[: sum(each.nbytes for each in weights) // x.nbytes]
    return Case(result, lambda: same_bytes @ vector, expected=matrix @ vector)


def gemv(bench: Bench, rows: int, depth: int) -> Case:
    matrix, x = bench.random(rows, depth), bench.random(depth)
    arguments = [matrix, x, 0, output(bench.dtype, rows), depth, rows, depth, 0, 0, 1, 1, 0, 0, 0, 0]
    instance = f"gemv, {METAL_TYPES[bench.dtype]}, 8, 1, 1, 32, 4, 4, false, false"
    result = bench.mlx.run("gemv", ["gemv.h"], instance, Launch(arguments, (32, 1, 8), rows // 32))
    return Case(result, partial(torch.mv, bench.tensor(matrix), bench.tensor(x)))


def softmax(bench: Bench, rows: int, length: int) -> Case:
    x = bench.random(rows, length)
    launch = Launch([x, output(bench.dtype, rows, length), length], length // 4, rows)
    instance = f"softmax_single_row, {METAL_TYPES[bench.dtype]}, float"
    return Case(
        bench.mlx.run("softmax", ["softmax.h"], instance, launch), partial(bench.tensor(x).softmax, 1)
    )


def cumsum(bench: Bench, rows: int, length: int) -> Case:
    x = bench.random(rows, length, dtype=FLOAT)
    launch = Launch([x, output(FLOAT, rows, length), length], min(length // 4, 1024), (1, rows))
    instance = "contiguous_scan, float, float, CumSum<float>, 4, true, false"
    return Case(
        bench.mlx.run("scan", ["scan.h"], instance, launch), partial(bench.tensor(x, FLOAT).cumsum, 1)
    )


def sort(bench: Bench, rows: int, length: int) -> Case:
    x = bench.random(rows, length, dtype=FLOAT)
    launch = Launch([x, output(FLOAT, rows, length), length, 1, 1, length, length], length // 4, (1, rows))
    result = bench.mlx.run("sort", ["sort.h"], f"block_sort, float, float, false, {length // 4}, 4", launch)
    tensor = bench.tensor(x, FLOAT)
    return Case(result, lambda: tensor.sort(1).values)


def unary(bench: Bench, rows: int, length: int, operation: str = "Erf") -> Case:
    x = bench.random(rows, length)
    element = METAL_TYPES[bench.dtype]
    launch = Launch([x, output(bench.dtype, rows, length), x.size], 1024, x.nbytes // 8 // 1024)
    instance = f"unary_v, {element}, {element}, {operation}"
    result = bench.mlx.run("unary", ["unary_ops.h", "unary.h"], instance, launch)
    return Case(result, getattr(bench.tensor(x), operation.lower()))


def transpose(bench: Bench, rows: int, columns: int) -> Case:
    x = bench.random(rows, columns)
    element = METAL_TYPES[bench.dtype]
    arguments = [x, output(bench.dtype, columns, rows), None, np.array([1, columns])]
    launch = Launch(arguments, (32, 32), (rows // 32, columns // 32))
    result = bench.mlx.run("copy", ["copy.h"], f"copy_g_nd2, {element}, {element}, int", launch)
    return Case(result, bench.tensor(x).T.contiguous)


HEADLINE = [
    Entry("gemm", gemm, (1024, 1024, 1024), (4096, 4096, 4096)),
    Entry("attention", attention, (4, 1024, 128), (32, 4096, 128)),
    Entry("q4_matmul", quantised_matmul, (1024, 1024, 1024), (4096, 4096, 4096)),
    Entry("q4_matvec", quantised_matvec, (16384, 4096), (65536, 8192)),
    Entry("gemv", gemv, (8192, 4096), (32768, 8192)),
    Entry("decode_attention", decode_attention, (32, 2048, 128), (256, 4096, 128)),
    Entry("softmax", softmax, (2048, 4096), (32768, 4096)),
    Entry("cumsum", cumsum, (2048, 4096), (32768, 4096)),
    Entry("sort", sort, (512, 1024), (8192, 1024)),
    Entry("erf", unary, (2048, 4096), (32768, 4096)),
    # On the CPU, PyTorch transposes with one core.
    Entry("transpose", transpose, None, (32768, 4096)),
]
OTHER_SHAPES = [
    Entry("gemm_nn", partial(gemm, transposes=False), (256, 3072, 768), (1024, 11008, 4096)),
    Entry("attention", attention, (12, 512, 64), (96, 2048, 64)),
    Entry("causal_attention", partial(attention, is_causal=True), (4, 1024, 128), (32, 4096, 128)),
    Entry("q8_matmul", partial(quantised_matmul, bits=8), (128, 4096, 1024), (512, 11008, 4096)),
    Entry("q8_matvec", partial(quantised_matvec, bits=8), (16384, 2048), (32768, 4096)),
    Entry("gemv", gemv, (32768, 768), (131072, 1024)),
    Entry("decode_attention", decode_attention, (64, 1024, 64), (1024, 1024, 64)),
    Entry("softmax", softmax, (16384, 512), (262144, 512)),
    Entry("cumsum", cumsum, (128, 65536), (2048, 65536)),
    Entry("sort", sort, (2048, 256), (32768, 256)),
    Entry("sigmoid", partial(unary, operation="Sigmoid"), (256, 4096), (4096, 4096)),
    Entry("transpose", transpose, None, (2048, 8192)),
]
