"""Spends its time in hot_loop, which numba compiles."""

import numba


@numba.njit(cache=True)
def hot_loop(count: int) -> int:
    total = 0
    for step in range(count):
        total = (total * 31 + step) % 9973
    return total


hot_loop(1_000_000_000)
