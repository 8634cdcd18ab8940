"""Products through Metal 4's tensors: MLX's, ggml's, and the plain use of the operation."""

from functools import partial
from pathlib import Path

from outside.launcher import Launch, output
from outside.mlx.host import METAL_TYPES
from shipped import ggml_cases, mlx_cases
from shipped.case import Bench, Case, Entry


def matmul2d(bench: Bench, m: int, n: int, k: int) -> Case:
    a, b = bench.random(m, k), bench.random(n, k)
    launch = Launch([a, b, output(bench.dtype, m, n), m, n, k], 128, (n // 32, m // 64))
    source = Path(__file__).with_name("matmul2d.metal").resolve()
    result = bench.mlx.launcher.run(source, "product", [f"-DT={METAL_TYPES[bench.dtype]}"], launch)
    left, right = bench.tensor(a), bench.tensor(b).T
    return Case(result, lambda: left @ right, 2 * m * n * k)


SIZES = (1024, 1024, 1024), (4096, 4096, 4096)
ENTRIES = [
    Entry("matmul2d", matmul2d, *SIZES),
    Entry("gemm_nax", partial(mlx_cases.gemm, as_tensors=True), *SIZES),
    Entry("mul_mm_tensors", partial(ggml_cases.mul_mm, kind="f16", as_tensors=True), *SIZES),
]
