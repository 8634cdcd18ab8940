import subprocess
import sys
from pathlib import Path

import pytest

from support.bad_sources import write_includes
from support.command import cap_memory_and_time

HOST = """
import faulthandler
import numpy as np
import galvan
from support.bad_sources import BAD_SOURCES, kernel

faulthandler.enable()
x = np.ones(2, np.int32)
for name, (source, message) in BAD_SOURCES.items():
    try:
        galvan.compile_shader(source).k(x, threads=1)
    except galvan.Error as error:
        assert message in str(error), (name, str(error))
    else:
        raise AssertionError(name)
galvan.compile_shader(kernel("*x = 7;")).k(x, threads=1)
print(x[0])
"""


def test_one_interpreter_outlives_every_bad_source(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=":")
    monkeypatch.delenv("GALVAN_VERIFY_IR", raising=False)
    monkeypatch.setenv("GALVAN_DEVICE", "cpu")
    # NumPy's threads would take address space in proportion to the cores.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    write_includes()
    result = subprocess.run(
        [sys.executable, "-c", HOST], capture_output=True, text=True, preexec_fn=cap_memory_and_time
    )
    assert (result.returncode, result.stdout) == (0, "7\n"), result.stderr
