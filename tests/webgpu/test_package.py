import numpy as np

import galvan


def test_numpy_arrays_travel_to_webgpu_and_back() -> None:
    square = galvan.metal_kernel(
        name="square",
        input_names=["x"],
        output_names=["y"],
        source="uint i = thread_position_in_grid.x; y[i] = x[i] * x[i];",
    )
    x = np.arange(7, dtype=np.float16)
    (y,) = square(
        inputs=[x],
        output_shapes=[x.shape],
        output_dtypes=[x.dtype],
        grid=x.size,
        threadgroup=4,
        device="webgpu",
    )
    np.testing.assert_array_equal(y, x * x)
