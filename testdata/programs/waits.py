"""Waits in the named scene for a number of seconds, and then writes its own timing to timing.json.

It runs on CPython 3.8 and later. The scenes with tasks need 3.12.
"""

from __future__ import annotations

import asyncio
import gc
import inspect
import json
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

SCENE, SECONDS = sys.argv[1], float(sys.argv[2])
timing: Counter[str] = Counter()
end = time.monotonic() + SECONDS


def spin(seconds: float) -> None:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        pass


def note(name: str, start: int) -> int:
    now = time.monotonic_ns()
    timing[name] += now - start
    return now


async def query() -> None:
    await asyncio.sleep(0.03)


async def upload() -> None:
    await asyncio.sleep(0.01)


async def handler() -> None:
    start = time.monotonic_ns()
    await query()
    start = note("query", start)
    await upload()
    note("upload", start)


async def client() -> None:
    while time.monotonic() < end:
        await handler()


async def split() -> None:
    await asyncio.gather(*(client() for _ in range(5)))


async def leaf() -> None:
    await asyncio.sleep(SECONDS)


async def by_gather() -> None:
    await asyncio.gather(asyncio.gather(leaf(), leaf()), leaf())


async def by_group() -> None:
    async with asyncio.TaskGroup() as group:
        group.create_task(leaf())


async def by_wait() -> None:
    await asyncio.wait([asyncio.create_task(leaf())])


async def by_shield() -> None:
    await asyncio.shield(leaf())


async def by_await() -> None:
    await asyncio.create_task(leaf())


async def by_completion() -> None:
    for result in asyncio.as_completed([leaf(), leaf()]):
        await result


async def by_many() -> None:
    shared = asyncio.create_task(leaf())
    await asyncio.gather(*(asyncio.wait([shared]) for _ in range(20)))


async def own_wait() -> None:
    await asyncio.sleep(SECONDS)


async def busy_owner() -> None:
    async with asyncio.TaskGroup() as group:
        group.create_task(leaf())
        await own_wait()


async def not_yet_awaited() -> None:
    await asyncio.sleep(SECONDS)


async def procrastinator() -> None:
    later = asyncio.gather(not_yet_awaited())
    await asyncio.gather(own_wait())
    await later


async def shapes() -> None:
    ways = (
        by_gather,
        by_group,
        by_wait,
        by_shield,
        by_await,
        by_many,
        busy_owner,
        procrastinator,
    )
    # Early releases of 3.14 do not note who waits in as_completed.
    has_completions = "awaited_by" in inspect.getsource(vars(asyncio.tasks)["_AsCompletedIterator"])
    print(has_completions, flush=True)
    await asyncio.gather(*(way() for way in (*ways, *[by_completion] * has_completions)))


async def crowd() -> None:
    await asyncio.gather(*(client() for _ in range(1000)))


async def left_child() -> None:
    await asyncio.sleep(0)


async def right_child() -> None:
    spin(0.00002)


async def left() -> None:
    await asyncio.gather(left_child(), left_child())


async def right() -> None:
    async with asyncio.TaskGroup() as group:
        group.create_task(right_child())


async def churn() -> None:
    """Tasks start and end every few microseconds, at each other's addresses."""
    loop = asyncio.get_running_loop()
    while time.monotonic() < end:
        loop.set_task_factory(None if loop.get_task_factory() else vars(asyncio)["eager_task_factory"])
        await asyncio.gather(left(), right(), left(), right())


def collector() -> None:
    heap: list[list[list[int]]] = [[[] for _ in range(100)] for _ in range(1000)]
    while heap and time.monotonic() < end:
        start = time.monotonic_ns()
        gc.collect()
        start = note("collecting", start)
        spin(0.01)
        note("working", start)


def in_threads(*works: Callable[[], object]) -> None:
    threads = [threading.Thread(target=work) for work in works]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def collector_beside_a_sleeper() -> None:
    in_threads(collector, lambda: time.sleep(SECONDS))


def spinner() -> None:
    start, awake = time.monotonic_ns(), time_awake()
    spin(SECONDS)
    awake = time_awake() - awake
    timing.update(awake=awake, asleep=time.monotonic_ns() - start - awake)


def spinners() -> None:
    in_threads(*[spinner] * 4)


class Slow:
    def __del__(self) -> None:
        time.sleep(SECONDS)


def collect_slowly() -> None:
    garbage = Slow()
    vars(garbage)["itself"] = garbage
    del garbage
    gc.collect()


def bystander() -> None:
    while time.monotonic() < end:
        spin(0.01)
        sum(range(500_000))


def parked() -> None:
    """One thread is in the middle of a collection throughout, and another has the GIL."""
    gc.disable()
    in_threads(collect_slowly, bystander)


def callback(*_: object) -> None:
    spin(0.002)


def calling_back() -> None:
    """The collector's thread often gives up the GIL in a callback."""
    gc.disable()
    gc.callbacks.append(callback)
    in_threads(collector, bystander)


def time_awake() -> int:
    """On a processor, or in the queue for one."""
    return sum(map(int, Path("/proc/thread-self/schedstat").read_text().split()[:2]))


def held(depth: int = 900) -> None:
    """It never sleeps, so whenever it was not awake, it was stopped."""
    if depth:
        held(depth - 1)
        return
    start, awake = time.monotonic_ns(), time_awake()
    spin(SECONDS)
    timing["stopped"] = note("all", start) - start - (time_awake() - awake)


scene = globals()[SCENE]
if inspect.iscoroutinefunction(scene):
    asyncio.run(scene())
else:
    scene()
Path("timing.json").write_text(json.dumps(timing))
