"""Burns CPU in a tree of functions whose names spell their callers, so any stack can be judged.

`node` calls `node_a`, `node_b` and so on; `node_a` calls `node_aa`. Only the last level does any work.
"""

from __future__ import annotations

import argparse
import string
import time
from collections.abc import Callable

LEAF_BODY = "    total = 0\n    for number in range(4000):\n        total += number * number\n"


def define(path: str, widths: list[int]) -> str:
    """The source of the function at `path` and of all below it. `widths` has an entry a level."""
    heading = f"def node_{path}():\n" if path else "def node():\n"
    if not widths:
        return heading + LEAF_BODY
    children = [path + letter for letter in string.ascii_lowercase[: widths[0]]]
    calls = "".join(f"    node_{child}()\n" for child in children)
    return heading + calls + "".join(define(child, widths[1:]) for child in children)


def burn(root: Callable[[], None], seconds: float) -> None:
    deadline = time.thread_time() + seconds
    while time.thread_time() < deadline:
        root()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="CPU time to burn")
    parser.add_argument("--depth", type=int, default=4, help="levels that branch")
    parser.add_argument("--fanout", type=int, default=3, help="callees of a function that branches")
    parser.add_argument("--chain", type=int, default=0, help="straight levels below those")
    parser.add_argument("--threads", type=int, default=0, help="burn in this many threads")
    parser.add_argument("--forks", type=int, default=0, help="burn in this many child processes")
    parser.add_argument("--warm-up", action="store_true", help="run the whole tree once beforehand")
    options = parser.parse_args()

    functions: dict[str, Callable[[], None]] = {}
    widths = [options.fanout] * options.depth + [1] * options.chain
    exec(compile(define("", widths), "generated_tree.py", "exec"), functions)
    work = (functions["node"], options.seconds)
    if options.warm_up or options.threads or options.forks:
        functions["node"]()
    if not options.threads and not options.forks:
        burn(*work)
        return
    # Imported late, to keep them out of short recordings.
    import multiprocessing
    import threading

    forking = multiprocessing.get_context("fork")
    workers: list[multiprocessing.process.BaseProcess | threading.Thread] = []
    workers += [forking.Process(target=burn, args=work) for _ in range(options.forks)]
    workers += [threading.Thread(target=burn, args=work) for _ in range(options.threads)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


if __name__ == "__main__":
    main()
