"""ggml's products and attention, launched as its Metal back end does. Activations and results are floats."""

from functools import partial

import numpy as np
from torch.nn.functional import scaled_dot_product_attention

from outside.arrays import FLOAT, Array
from outside.ggml.tensors import extents, random_tensor
from outside.launcher import Launch, output
from shipped.case import Bench, Case, Entry


def mul_mm(bench: Bench, columns: int, rows: int, depth: int, kind: str, as_tensors: bool = False) -> Case:
    """The peer has the weights unpacked already."""
    ggml = bench.ggml
    weights, x = random_tensor(bench.rng, kind, rows, depth), bench.random(columns, depth, dtype=FLOAT)
    y = output(FLOAT, columns, rows)
    fields = extents("0", weights) | extents("1", x) | extents("", y.initial) | {"r2": 1, "r3": 1}
    launch = Launch(
        [ggml.struct("mul_mm", fields), weights.data, x, y],
        threadgroup=(32, 4),
        threadgroups=(columns // (128 if as_tensors else 32), rows // 64),
        constants=ggml.constants("MUL_MM", {0: False, 1: False, 2: 1, 3: 1, 4: 1, 5: 1}),
        shared_bytes=4096 if as_tensors else 6144,
    )
    result = ggml.run(
        "mul_mm.metal", f"kernel_mul_mm_{kind}_f32", launch, *["GGML_METAL_HAS_TENSOR"] * as_tensors
    )
    left, right = bench.tensor(x), bench.tensor(weights.values).T
    return Case(result, lambda: left @ right, 2 * rows * columns * depth, stages_halves=True)


def mul_mv(bench: Bench, rows: int, depth: int, kind: str) -> Case:
    """The peer reads a dense matrix of as many bytes, so it stands for the limit that memory sets."""
    ggml = bench.ggml
    weights, x = random_tensor(bench.rng, kind, rows, depth), bench.random(1, depth, dtype=FLOAT)
    y = output(FLOAT, 1, rows)
    if kind == "f16":
        name, rows_each, simdgroups, groups, shared_bytes = "f16_f32_4", 2, 4, rows // 2, 256
    else:
        rows_each, simdgroups = ggml.macro(f"N_R0_{kind.upper()}"), ggml.macro(f"N_SG_{kind.upper()}")
        name, groups, shared_bytes = (
            f"{kind}_f32",
            rows // rows_each // simdgroups,
            None if "K" in kind else 0,
        )
    fields = extents("0", weights) | extents("1", x) | extents("", y.initial)
    launch = Launch(
        [ggml.struct("mul_mv", fields | {"r2": 1, "r3": 1, "nr0": rows_each}), weights.data, x, y],
        threadgroup=(32, simdgroups),
        threadgroups=groups,
        constants=ggml.constants("MUL_MV", {0: simdgroups, 2: 1, 3: 1, 4: 1, 5: False}),
        shared_bytes=shared_bytes,
    )
    result = ggml.run("mul_mv.metal", f"kernel_mul_mv_{name}", launch)
    matrix, vector = bench.tensor(weights.values), bench.tensor(x[0])
    same_bytes = matrix[: weights.data.nbytes // vector.nbytes]
    return Case(result, lambda: same_bytes @ vector, expected=matrix @ vector)


def flash_attention(bench: Bench, heads: int, length: int, width: int) -> Case:
    """Keys and values are halves, and there is no mask."""
    ggml, simdgroups = bench.ggml, 4
    q = bench.random(heads, length, width, dtype=FLOAT)
    k, v = (random_tensor(bench.rng, "f16", heads, length, width).data for _ in range(2))
    y = output(FLOAT, length, heads, width)
    unused: Array = np.zeros(16, FLOAT)
    fields = (
        extents("0", q) | extents("1", k) | extents("2", v) | extents("3", unused) | extents("", y.initial)
    )
    fields |= {"ne_12_2": heads, "ne_12_3": 1, "ns10": width, "ns20": width, "n_kv_max_padded": 0}
    numbers = {
        "scale": width**-0.5,
        "max_bias": 0,
        "m0": 1,
        "m1": 1,
        "n_head_log2": heads,
        "logit_softcap": 0,
    }
    switches = dict.fromkeys([0, 1, 2, 3, 4, 10], False) | {20: width, 21: width, 22: simdgroups}
    launch = Launch(
        [ggml.struct("flash_attn_ext", fields | numbers), q, k, v, *[unused] * 4, y],
        threadgroup=(32, simdgroups),
        threadgroups=(length // 8, heads),
        constants=ggml.constants("FLASH_ATTN_EXT", switches),
        shared_bytes=16 * (3 * width + 4 * 64),
    )
    result = ggml.run("fa_f16.metal", f"kernel_flash_attn_ext_f16_dk{width}_dv{width}", launch)
    peer = partial(scaled_dot_product_attention, *(bench.tensor(each[None]) for each in (q, k, v)))
    return Case(result.swapaxes(0, 1), peer, 4 * heads * length**2 * width, stages_halves=True)


ENTRIES = [
    Entry("mul_mm_f16", partial(mul_mm, kind="f16"), (1024, 1024, 1024), (4096, 4096, 4096)),
    Entry("mul_mm_q4_0", partial(mul_mm, kind="q4_0"), (1024, 1024, 1024), (4096, 4096, 4096)),
    Entry("mul_mm_q4_K", partial(mul_mm, kind="q4_K"), (128, 4096, 1024), (512, 11008, 4096)),
    Entry("mul_mv_f16", partial(mul_mv, kind="f16"), (8192, 4096), (16384, 8192)),
    Entry("mul_mv_q4_0", partial(mul_mv, kind="q4_0"), (16384, 4096), (32768, 8192)),
    Entry("mul_mv_q4_K", partial(mul_mv, kind="q4_K"), (32768, 2048), (65536, 4096)),
    Entry("flash_attention_128", flash_attention, (4, 1024, 128), (32, 4096, 128)),
    Entry("flash_attention_64", flash_attention, (12, 512, 64), (96, 2048, 64)),
]
