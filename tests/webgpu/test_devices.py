"""How WebGPU opens or fails to, which a process finds out only once."""

import json
import subprocess

import numpy as np
import pytest

from support.command import Galvan, write_kernel


def reason_for_no_webgpu(galvan: Galvan) -> str:
    unavailable = json.loads(galvan("devices --json").stdout)["unavailable"]
    return str(next(each["reason"] for each in unavailable if each["id"] == "WebGPU"))


def test_a_missing_library_is_named(galvan: Galvan, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("GALVAN_WGPU_LIBRARY", "./absent.so")
    reason = reason_for_no_webgpu(galvan)
    assert "needs wgpu-native 27.0.4" in reason
    assert "absent.so: cannot open" in reason


def test_another_version_is_refused(galvan: Galvan, monkeypatch: pytest.MonkeyPatch) -> None:
    source = "unsigned wgpuGetVersion(void) { return 0x19000201; }"
    subprocess.run(["cc", "-xc", "-", "-shared", "-o", "old.so"], input=source, text=True, check=True)
    monkeypatch.setenv("GALVAN_WGPU_LIBRARY", "./old.so")
    reason = reason_for_no_webgpu(galvan)
    assert "needs wgpu-native 27.0.4" in reason
    assert "old.so is version 25.0.2" in reason


def test_no_adapter_is_a_reason(galvan: Galvan, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("VK_DRIVER_FILES", "absent.json")
    assert "found no adapter" in reason_for_no_webgpu(galvan)


def test_auto_passes_over_lavapipe(galvan: Galvan, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("VK_LOADER_DRIVERS_SELECT", "*lvp*")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("GALVAN_LOG", "info")
    monkeypatch.setenv("LD_DEBUG", "files")
    write_kernel("kernel void k(device int* x) { *x = 7; }")
    log = galvan("run k.metal --kernel k --grid 1 --threadgroup 1 --out x=x.npy:1").stderr
    if "passing over WebGPU: the system shows no GPU" in log:
        assert "libwgpu_native" not in log
    else:
        assert "passing over WebGPU: it is emulated in software" in log


def test_the_command_runs_and_times_a_kernel(galvan: Galvan) -> None:
    write_kernel("kernel void k(device uchar* x, uint i [[thread_position_in_grid]]) { x[i] += i; }")
    launch = "k.metal --kernel k --device webgpu --grid 3 --threadgroup 32 --in x=10,20,30"
    galvan(f"run {launch} --out x=x.npy")
    assert np.load("x.npy").tolist() == [10, 21, 32]
    assert json.loads(galvan(f"bench {launch} --json").stdout)["median_us"] > 0
