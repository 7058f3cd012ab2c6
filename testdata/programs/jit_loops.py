"""Hot loops for CPython's JIT. The inner one is entered from C, under the outer one's compiled code."""

import time


def inner(count: int) -> int:
    total = 0
    for number in range(count):
        total += number * number % 7
    return total


def outer() -> None:
    while time.process_time() < 1.5:
        for _ in range(200):
            sum(map(inner, (2000,)))


outer()
