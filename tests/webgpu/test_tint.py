"""The WGSL that `galvan emit` gives must pass a browser's compiler, which is far stricter than wgpu's."""

import subprocess
from pathlib import Path

from webgpu.tint import errors_in

# wgpu accepts this.
CONTROL = """
@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) i: u32) { if (i < 3) { workgroupBarrier(); } }
"""


def test_tint_accepts_every_saved_kernel(build_folder: Path, tmp_path: Path) -> None:
    subprocess.run([build_folder / "bin/webgpu_emit_saved"], cwd=tmp_path, check=True)
    shaders = {file.stem: file.read_text() for file in tmp_path.glob("*.wgsl")}
    assert shaders

    errors = errors_in(shaders | {"control": CONTROL})
    assert "uniform control flow" in errors.pop("control")
    assert not errors, "\n".join(f"{name}:{messages}" for name, messages in errors.items())
