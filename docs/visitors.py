"""The guide's slow program: it reads a made-up web log, and reports on the visitors."""

import random
from collections import Counter


def make_log(length: int) -> list[str]:
    generator = random.Random(1)
    return [f"user{generator.randrange(3000)} /page/{generator.randrange(50)} 200" for _ in range(length)]


def parse(line: str) -> tuple[str, str]:
    visitor, page, _status = line.split()
    return visitor, page


def count_visitors(requests: list[tuple[str, str]]) -> int:
    seen = []
    for visitor, _page in requests:
        if visitor not in seen:
            seen.append(visitor)
    return len(seen)


def busiest_page(requests: list[tuple[str, str]]) -> str:
    return Counter(page for _visitor, page in requests).most_common(1)[0][0]


def main() -> None:
    requests = [parse(line) for line in make_log(100_000)]
    print(count_visitors(requests), "visitors; the busiest page is", busiest_page(requests))


main()
