"""Sleeps in a frame with variables of many types, after printing what repr makes of the small ones.

It runs on CPython 3.8 and later.
"""

from __future__ import annotations

import json
import time


class Touchy(dict):  # type: ignore[type-arg]
    def __repr__(self) -> str:
        raise SystemExit("code ran in the target")


def show(number: int, captured: str, *rest: object, flag: bool = False, **named: object) -> None:
    numbers = [0, -7, 2**80, 0.1, -2.5e-7, 1e16, 3.0, float("inf"), None, True]
    texts = ("größe 函数 🐍", "line\nbreak \x1b[31m", b"\x00\xffab", "")
    nested = {"one": (1,), 2: [{3}, frozenset({4})], "empty": [(), [], {}, set()]}
    queue = dict.fromkeys(range(5000))
    for key in range(4998):
        del queue[key]
    print(json.dumps({name: repr(value) for name, value in locals().items()}), flush=True)
    touchy = Touchy()
    long_text = "x" * 10**6
    long_list = list(range(10**5))
    huge = 1 << 1000
    loop: list[object] = []
    loop.append(loop)
    time.sleep(1000)

    def unbound() -> object:
        return captured, touchy, long_text, long_list, huge

    unbound()


show(42, "in a cell", 1.5, flag=True, key="value")
