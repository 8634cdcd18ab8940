"""Times Galvan and a peer in turns, so that a machine whose speed drifts still gives the right ratio."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from statistics import median

from peers import FEWEST_TURNS, PEERS, MissingPeerError, Peer, Round, Worker, WorkerError
from report import Results

GALVAN = PEERS[0]
MOST_TURNS = 21
SECONDS = 3


def ratio_of(one: Callable[[], float], other: Callable[[], float]) -> float:
    """The median, over pairs of turns, of one's time over the other's."""
    ratios: list[float] = []
    end = time.monotonic() + SECONDS
    while len(ratios) < FEWEST_TURNS or (len(ratios) < MOST_TURNS and time.monotonic() < end):
        ratios.append(one() / other())
    return median(ratios)


def share_of_ideal(wider: Worker, round_: Round, cores: int) -> float:
    """Its rate over that of a separate process on each core, which is all that the machine has to give."""
    with ExitStack() as stack:
        alone = replace(round_, cores=1)
        workers = [
            stack.enter_context(closing(Worker(GALVAN, alone, wider.kernel, first_core=core)))
            for core in range(cores)
        ]

        def side_by_side() -> float:
            for worker in workers:
                worker.start_turn()
            return 1 / sum(1 / worker.end_turn() for worker in workers)

        return ratio_of(side_by_side, wider.take_turn)


@contextmanager
def noting_failure(results: Results, peer: Peer) -> Iterator[None]:
    try:
        yield
    except MissingPeerError as error:
        results.missing[peer.name] = str(error)
    except WorkerError as error:
        results.add(error.peer.name, error.failure)


def fastest_copy(results: Results, peers: list[Peer], stack: ExitStack) -> Worker | None:
    copies = []
    for peer in peers:
        if peer.has("copy"):
            with noting_failure(results, peer):
                copy = stack.enter_context(closing(Worker(peer, results.round, "copy")))
                results.add(peer.name, copy.timing())
                copies.append(copy)
    copies.sort(key=lambda copy: copy.timing().seconds)
    for slower in copies[1:]:
        slower.close()
    return next(iter(copies), None)


def compare(
    results: Results, ours: Worker, peers: list[Peer], copy: Worker | None, most_cores: int | None
) -> None:
    round_, kernel = results.round, ours.kernel
    for peer in peers:
        if peer != GALVAN and peer.has(kernel) and peer.name not in results.missing:
            with noting_failure(results, peer), closing(Worker(peer, round_, kernel, ours.shape)) as theirs:
                results.ratios.setdefault(peer.name, {})[kernel] = ratio_of(ours.take_turn, theirs.take_turn)
                results.add(peer.name, theirs.timing())
    if most_cores and round_.cores != most_cores:
        with closing(Worker(GALVAN, replace(round_, cores=most_cores), kernel)) as wider:
            results.gains[kernel] = ratio_of(ours.take_turn, wider.take_turn)
            if not ours.timing().bytes:
                results.shares_of_ideal[kernel] = share_of_ideal(wider, round_, most_cores)
    if copy and (moved := ours.timing().bytes):
        results.shares_of_copy[kernel] = (
            ratio_of(copy.take_turn, ours.take_turn) * moved / copy.timing().bytes
        )
    results.add(GALVAN.name, ours.timing())


def run_round(round_: Round, peers: list[Peer], kernels: list[str], most_cores: int | None) -> Results:
    """On fewer than `most_cores`, Galvan also takes turns with itself on that many."""
    results = Results(round_)
    with ExitStack() as stack:
        copy = fastest_copy(results, peers, stack)
        for kernel in kernels:
            with noting_failure(results, GALVAN), closing(Worker(GALVAN, round_, kernel)) as ours:
                compare(results, ours, peers, copy, most_cores)
    return results
