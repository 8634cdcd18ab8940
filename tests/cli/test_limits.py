"""Bad input gets an error and exit status 1, under a cap on memory and time."""

from pathlib import Path

import pytest

from support.bad_sources import BAD_SOURCES, chain, kernel, write_includes
from support.command import Galvan

RUN = "run k.metal --kernel k --grid 1 --threadgroup 1 --device cpu --in x=1,1 --out x=x.npy"


@pytest.mark.parametrize("name", BAD_SOURCES)
def test_a_bad_source_loses_nothing(galvan: Galvan, name: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("GALVAN_VERIFY_IR")
    source, message = BAD_SOURCES[name]
    write_includes()
    Path("k.metal").write_text(source)
    Path("x.npy").write_text("old")
    galvan.fails(RUN, message, capped=True)
    assert Path("x.npy").read_text() == "old"


def test_the_sanitizer_stops_endless_recursion(galvan: Galvan) -> None:
    Path("k.metal").write_text(kernel("*x = f(*x);", "int f(int n) { return f(n + 1) + 1; }"))
    galvan.fails(f"{RUN} --sanitize", "k.metal:1:", "nested more than 4096 deep", capped=True)


def test_the_compiler_has_a_budget_of_time(galvan: Galvan, monkeypatch: pytest.MonkeyPatch) -> None:
    structs = chain("struct S0 { char c = 1; };", "struct S{0} {{ S{1} a, b; }};", 50)
    Path("k.metal").write_text(kernel("S50 s = {};", structs))
    monkeypatch.setenv("GALVAN_COMPILE_BUDGET", "0.05")
    galvan.fails(RUN, "k.metal", "over 1 s of processor time; GALVAN_COMPILE_BUDGET", capped=True)


def test_the_compiler_may_run_out_of_memory(galvan: Galvan, monkeypatch: pytest.MonkeyPatch) -> None:
    Path("k.metal").write_text(BAD_SOURCES["huge initializer"][0])
    monkeypatch.setenv("GALVAN_COMPILE_BUDGET", "1000")
    galvan.fails(RUN, "k.metal: error: the compiler ran out of memory", capped=True)


def test_a_file_that_never_ends_is_refused(galvan: Galvan) -> None:
    galvan.fails("check /dev/zero", "larger than 256 MiB", capped=True)
