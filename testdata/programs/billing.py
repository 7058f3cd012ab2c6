"""Bills some orders. With `slow`, each fee is also checked against every rule, which about doubles the time.

usage: billing.py ORDERS [slow]
"""

import sys
from collections.abc import Callable


def make_rule(number: int) -> Callable[[int], int]:
    """Each rule is a function of its own, so that no one of them is hot."""
    space: dict[str, Callable[[int], int]] = {}
    exec(f"def rule_{number}(order): return order * {number} % 7 + order % 3", space)
    return space[f"rule_{number}"]


RULES = [make_rule(number) for number in range(60)]


def score(order: int) -> int:
    total = 0
    for step in range(100):
        total += order * step % 11
    return total


def fee(order: int, is_slow: bool) -> int:
    total = 0
    for step in range(40):
        total += order * step % 13
    for rule in RULES if is_slow else ():
        total += rule(order)
    return total


def main() -> None:
    for order in range(int(sys.argv[1])):
        score(order)
        fee(order, "slow" in sys.argv)


main()
