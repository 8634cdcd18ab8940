import importlib
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import mlx.core as mx
import numpy as np
import pytest

import galvan
from support import mlx_lm_cases as cases

SQUARE = mx.fast.metal_kernel(
    "square", ["x"], ["y"], "uint i = thread_position_in_grid.x; y[i] = x[i] * x[i];"
)


def square(x: Any) -> Any:
    return SQUARE(
        inputs=[x],
        output_shapes=[x.shape],
        output_dtypes=[x.dtype],
        grid=(x.size, 1, 1),
        threadgroup=(32, 1, 1),
        stream=mx.cpu,
    )[0]


@pytest.fixture
def uncompiled() -> Iterator[None]:
    """On the CPU, mx.compile runs a C++ compiler for each fused operation."""
    mx.disable_compile()
    yield
    mx.enable_compile()


def test_metal_is_still_reported_missing() -> None:
    assert not mx.metal.is_available()


def test_lazy_strided_bfloat16_arrays() -> None:
    x = (mx.arange(12, dtype=mx.bfloat16) + 1).reshape(3, 4).T
    y = square(x)
    assert (type(y), y.dtype) == (mx.array, mx.bfloat16)
    assert y.tolist() == (x * x).tolist()


def test_inputs_are_not_copied() -> None:
    x = mx.arange(16)
    kernel = mx.fast.metal_kernel("address", ["x"], ["y"], "y[0] = ulong(x);")
    (y,) = kernel(
        inputs=[x], output_shapes=[()], output_dtypes=[mx.uint64], grid=1, threadgroup=1, device="cpu"
    )
    assert y.item() == np.asarray(x).ctypes.data


def test_a_derivative_is_refused_unless_it_is_given() -> None:
    x = mx.array([1.0, 2.0])
    with pytest.raises(ValueError, match="has no derivative"):
        mx.grad(lambda x: square(x).sum())(x)
    with pytest.raises(ValueError, match="has no derivative"):
        mx.jvp(square, [x], [x])

    with_rule = mx.custom_function(square)
    with_rule.vjp(lambda x, cotangent, output: 2 * square(x) / x * cotangent)
    assert mx.grad(lambda x: with_rule(3 * x).sum())(x).tolist() == [18, 36]


def test_compiling_a_launch_is_refused() -> None:
    with pytest.raises(TypeError, match="disable_compile"):
        mx.compile(lambda x: square(x))(mx.ones(2))


@pytest.mark.usefixtures("uncompiled")
def test_disabling_compilation_lets_it_run() -> None:
    assert mx.compile(lambda x: square(x))(mx.array([3.0])).item() == 9


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(mx.float32, 1e-5), (mx.bfloat16, 3e-2)], ids=["f32", "bf16"]
)
@pytest.mark.parametrize(
    "make_case",
    [
        pytest.param(lambda dtype: cases.bit_linear(dtype, rows=3, features=256), id="BitLinear"),
        pytest.param(lambda dtype: cases.gated_delta_rule(dtype, steps=4, heads=4), id="gated delta"),
        pytest.param(lambda dtype: cases.gated_delta_rule(dtype, 4, 4, masked=True), id="masked gated delta"),
        pytest.param(lambda dtype: cases.ssm_step(dtype, heads=8), id="SSM"),
        pytest.param(lambda dtype: cases.rwkv(dtype, steps=4, heads=2), id="RWKV-7"),
    ],
)
def test_mlx_lm_kernels_match_their_fallbacks(
    make_case: Callable[[Any], cases.Case], dtype: Any, tolerance: float
) -> None:
    mx.random.seed(0)
    case = make_case(dtype)
    for ours, theirs in zip(case.kernel(), case.fallback(), strict=True):
        found, expected = (np.asarray(each.astype(mx.float32)) for each in (ours, theirs))
        np.testing.assert_allclose(found, expected, atol=tolerance * np.abs(expected).max(), strict=True)


def test_the_sanitizer_finds_the_race_in_mlx_lms_kl_loss() -> None:
    losses = importlib.import_module("mlx_lm.tuner.losses")
    with mock.patch.object(losses, "can_run_metal", return_value=True):
        kernel = losses._make_kl_forward_kernel()
    logits = np.random.default_rng(0).normal(size=(2, 1, 5000)).astype(np.float32)
    with pytest.raises(galvan.SanitizerError) as caught:
        kernel(
            inputs=list(logits),
            output_shapes=[(1,)],
            output_dtypes=[np.float32],
            template=[("T", np.float32), ("V", 5000)],
            grid=1024,
            threadgroup=1024,
            sanitize=True,
        )
    errors = [finding for finding in caught.value.findings if finding.is_error]
    assert [finding.kind for finding in errors] == ["race", "race"]
    for finding, name in zip(errors, "qp", strict=True):
        assert f"= sum_exp_{name};" in str(finding)
        assert f"max_{name} = shared[" in str(finding)
