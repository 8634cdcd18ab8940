"""Launches that are checked once and run many times."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import NamedTuple

from . import _native
from ._errors import Error
from ._native import Device, Queue
from ._placement import Operand, Placement


class _Launch(NamedTuple):
    device: Device
    operands: Sequence[Operand]
    # Takes the queue, and whether to wait.
    enqueue: Callable[[Queue, bool], None]


# A list while a recording is being made.
current_launches: ContextVar[list[_Launch] | None] = ContextVar("galvan_launches", default=None)


def submit(placement: Placement, operands: Sequence[Operand], enqueue: Callable[[Queue, bool], None]) -> None:
    """Runs a launch, or adds it to the recording that is being made."""
    launches = current_launches.get()
    if launches is None:
        enqueue(placement.queue, not placement.is_on_callers_stream)
        return
    device = launches[0].device if launches else placement.device
    for found in (placement.device, *(each.device for each in operands)):
        if found != device:
            raise ValueError(f"a recording's launches and arrays are all on {device}, but this has {found}")
    launches.append(_Launch(device, operands, enqueue))


class Recording:
    """What `record` gives. It keeps its launches' arrays alive."""

    def __init__(self) -> None:
        self._native: _native.Recording | None = None
        self._is_complete = False
        self._launches: Sequence[_Launch] = ()
        self._leaders: list[Operand] = []

    def replay(self) -> None:
        """Runs the launches on their arrays as they are now. It waits if one such launch would."""
        if not self._is_complete:
            raise Error("cannot replay a recording before its `with` block has ended without an error")
        if self._native is not None:
            placement = Placement(self._leaders, self._launches[0].device)
            submit(placement, self._leaders, self._enqueue)

    def _enqueue(self, queue: Queue, wait: bool) -> None:
        assert self._native is not None
        queue.replay(self._native, wait)

    def _complete(self, launches: Sequence[_Launch]) -> None:
        def enqueue_all(recorder: Queue) -> None:
            for launch in launches:
                launch.enqueue(recorder, False)

        if launches:
            self._native = _native.Recording(launches[0].device, enqueue_all)
        self._launches = launches
        # One array of each library is enough to place a replay.
        self._leaders = list({x.framework: x for launch in launches for x in launch.operands}.values())
        self._is_complete = True


@contextlib.contextmanager
def record() -> Iterator[Recording]:
    """Notes the launches made inside it, and runs none. Other libraries' work runs at once, as ever."""
    recording = Recording()
    launches: list[_Launch] = []
    token = current_launches.set(launches)
    try:
        yield recording
    finally:
        current_launches.reset(token)
    recording._complete(launches)
