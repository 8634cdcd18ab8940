"""docs/sanitizer.md has a kernel, a report and a fix for each kind. test_docs.py checks the reports."""

import re
from pathlib import Path

import pytest

from support.command import Galvan
from support.markdown import code_blocks

BLOCKS = code_blocks(Path(__file__).resolve().parents[2] / "docs/sanitizer.md")
EXAMPLES = [
    [text for _, text in BLOCKS[at - 2 : at + 1]] for at, block in enumerate(BLOCKS) if block[0] == "diff"
]


def kind_in(session: str) -> str:
    return str(re.findall(r": (?:error|warning): ([\w-]+): ", session)[0])


def arguments_in(session: str) -> str:
    return session.splitlines()[0].removeprefix("$ galvan ")


def save(source: str) -> None:
    Path(source.split()[1]).write_text(source)


@pytest.mark.parametrize(("source", "session", "fix"), EXAMPLES, ids=[kind_in(each[1]) for each in EXAMPLES])
def test_the_fix_leaves_no_finding(galvan: Galvan, source: str, session: str, fix: str) -> None:
    before, after = ("".join(line[1:] for line in fix.splitlines(True) if line[0] != sign) for sign in "+-")
    save(source.replace(before, after))
    assert galvan(arguments_in(session)).stderr == ""


def test_every_kind_has_an_example(galvan: Galvan) -> None:
    source, session, _ = EXAMPLES[0]
    save(source)
    refusal = galvan(f"{arguments_in(session)} --suppress unknown", status=2).stderr
    kinds = refusal.partition("the kinds are ")[2].partition(", and")[0].split(", ")
    assert sorted(kinds) == sorted(kind_in(session) for _, session, _ in EXAMPLES)
