"""Keeps changing its stack in the named way, among stacks that can be judged by their names alone.

Each frame is named KIND_LEVEL, and a true stack has one kind, with the levels in order from 0. It runs on
CPython 3.8 and later, and prints a line when it is under way.
"""

from __future__ import annotations

import argparse
import itertools
import random
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

DEPTH = 30


def build_chain(kind: str, depth: int, leaf_body: str) -> Callable[[], None]:
    source = "".join(f"def {kind}_{level}():\n    {kind}_{level + 1}()\n" for level in range(depth - 1))
    scope: dict[str, Any] = {"clock": time.perf_counter, "random": random.random}
    exec(compile(f"{source}def {kind}_{depth - 1}():\n{leaf_body}\n", f"{kind}.py", "exec"), scope)
    root: Callable[[], None] = scope.pop(f"{kind}_0")
    return root


def burn_for(microseconds: float) -> str:
    return f"    end = clock() + {microseconds / 1e6}\n    while clock() < end:\n        pass"


def alternating() -> Iterator[Callable[[], None]]:
    """Two deep chains take turns, every 25 microseconds."""
    return itertools.cycle([build_chain(kind, DEPTH, burn_for(25)) for kind in ("left", "right")])


def flickering() -> Iterator[Callable[[], None]]:
    """Two short chains take turns faster than either can be copied."""
    return itertools.cycle([build_chain(kind, 3, "    pass") for kind in ("left", "right")])


def bursty() -> Iterator[Callable[[], None]]:
    """A tenth of the time is in bursts of calls, each over sooner than a thread can be stopped."""
    burst = build_chain("left", 2, burn_for(10).replace("pass", "left_2()") + "\ndef left_2():\n    pass")
    return itertools.cycle([burst, build_chain("still", 2, burn_for(180).replace("+ ", "+ random() * "))])


def steady() -> Iterator[Callable[[], None]]:
    return itertools.repeat(build_chain("left", DEPTH, burn_for(1e6)))


def recompiling() -> Iterator[Callable[[], None]]:
    """Each chain is freed, and the next made at its addresses. Its kind is the time, in milliseconds."""
    while True:
        kind = f"at{time.monotonic_ns() // 10**6:012}"
        chain = build_chain(kind, 2, burn_for(3000))
        yield chain
        chain.__globals__.clear()
        chain.__code__ = steady.__code__


def main() -> None:
    ways = {way.__name__: way for way in (alternating, flickering, bursty, steady, recompiling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("way", choices=ways)
    parser.add_argument("--idle-threads", type=int, default=0)
    options = parser.parse_args()
    for _ in range(options.idle_threads):
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    chains = ways[options.way]()
    print("ready", flush=True)
    for chain in chains:
        chain()


if __name__ == "__main__":
    main()
