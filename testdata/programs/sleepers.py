"""Puts threads to sleep in the named scene, prints their true stacks as one line of JSON, and waits.

It runs on CPython 3.8 and later.
"""

from __future__ import annotations

import asyncio
import gc
import importlib
import json
import os
import signal
import sys
import threading
import time
import traceback
import types
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from typing import Any

truths: dict[int, dict[str, Any]] = {}
forever = threading.Lock()
forever.acquire()


def note(is_last: bool) -> float:
    """Notes its caller's stack, and returns a long time."""
    frames = traceback.extract_stack(sys._getframe(1))
    truths[threading.get_native_id()] = {
        "name": threading.current_thread().name,
        "frames": [[frame.name, frame.filename, frame.lineno] for frame in reversed(frames)],
    }
    if is_last:
        print(json.dumps(truths), flush=True)
    return 1000


def rest(is_last: bool = True) -> int:
    return int(forever.acquire(timeout=note(is_last)))


def in_thread(name: str, work: Callable[[], object]) -> threading.Thread:
    count = len(truths)
    thread = threading.Thread(target=work, name=name, daemon=True)
    thread.start()
    while len(truths) == count:
        time.sleep(0.001)
    return thread


def recurse(depth: int) -> int:
    return recurse(depth - 1) if depth else rest(False)


def numbers() -> Iterator[int]:
    yield rest(False)


def delegate() -> Iterator[int]:
    yield from numbers()


class Built:
    def __init__(self, is_due: bool) -> None:
        if is_due:
            rest(False)


def construct() -> None:
    """From 3.13, a call that is this hot gets a hidden frame below __init__."""
    for count in range(2000):
        Built(count == 1999)


def run_source(source: str, file_name: str) -> None:
    exec(compile(source, file_name, "exec"), {"rest": rest})


def mixed() -> None:
    long_body = "def lengthy():\n" + "    total = len('x') + 1\n\n" * 2500 + "    rest(False)\nlengthy()\n"
    spelt = "def größe(): 函数()\ndef 函数(): 𠮷()\ndef 𠮷(): rest(False)\ngröße()\n"
    sys.setrecursionlimit(3000)
    in_thread("deep", lambda: recurse(2000))
    in_thread("long", lambda: run_source(long_body, "long.py"))
    in_thread("größe 函数 🐍", lambda: run_source(spelt, "prüfung/测试.py"))
    in_thread("generators", lambda: list(delegate()))
    in_thread("constructor", construct)
    vars(in_thread("unnamed", lambda: sorted([1], key=lambda _: rest(False))))["_name"] = "renamed"
    list(truths.values())[-1]["name"] = "renamed"
    rest()


def plain() -> None:
    in_thread("helper", lambda: recurse(2))
    rest()


def by_key(_: int) -> int:
    return rest()


def sorting() -> None:
    in_thread("constructor", construct)
    sorted([1], key=by_key)


def spinning() -> None:
    """The main thread keeps the GIL, in a loop of C."""
    in_thread("helper", lambda: rest(False))
    sum(range(int(note(True)) ** 5))


class Finalized:
    def __init__(self) -> None:
        self.cycle = self

    def __del__(self) -> None:
        rest()


def collecting() -> None:
    Finalized()
    gc.collect()


def forked() -> None:
    in_thread("lost", lambda: rest(False))
    if os.fork():
        os.wait()
        return
    truths.clear()
    plain()


def leaderless() -> None:
    import ctypes

    in_thread("helper", rest)
    ctypes.CDLL(None).pthread_exit(0)


def plunge() -> None:
    plunge()


def overflowing() -> None:
    """On SIGUSR1 it recurses without end, which before 3.11 overflows the C stack."""
    sys.setrecursionlimit(10**8)
    signal.signal(signal.SIGUSR1, lambda *_: plunge())
    rest()


def subinterpreter() -> None:
    names = ("_interpreters", "_xxsubinterpreters")
    module = importlib.import_module(names[sys.version_info < (3, 13)])
    source = "import time\ndef inside():\n    time.sleep({})\ninside()\n"
    interpreter = module.create()
    module.run_string(interpreter, source.format(note(True)))


def without_rules() -> None:
    """Calls back through a library that cannot be unwound, whose path is the second argument."""
    import ctypes

    ctypes.CDLL(sys.argv[2]).call_blindly(ctypes.CFUNCTYPE(ctypes.c_int)(lambda: sorted([1], key=by_key)[0]))


async def wait_long() -> None:
    await asyncio.sleep(1000)


class Wrapped:
    def __await__(self) -> Generator[Any, None, None]:
        return wait_long().__await__()


async def arrivals() -> AsyncIterator[None]:
    await Wrapped()
    yield


async def fetch() -> None:
    async for _ in arrivals():
        pass


async def watch(task: asyncio.Task[None]) -> None:
    await task


async def block() -> None:
    await asyncio.sleep(0.01)
    rest()


async def supervise() -> None:
    fetcher = asyncio.create_task(fetch(), name="fetcher")
    watcher = asyncio.create_task(watch(fetcher), name="watcher")
    await asyncio.gather(fetcher, watcher, asyncio.create_task(block(), name="blocker"))


def tasks() -> None:
    asyncio.run(supervise())


if __name__ == "__main__":
    scene: types.FunctionType = globals()[sys.argv[1]]
    scene()
