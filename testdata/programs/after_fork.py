"""Functions that are first called after a fork: one in the parent, and one in each of two children.

usage: after_fork.py fork|forkserver|spawn|exit|kill
The first three start the children by multiprocessing. `exit` forks them directly and lets them exit
normally. `kill` has no children, and ends by SIGKILL.
"""

import multiprocessing
import os
import signal
import sys
import time


def burn() -> None:
    end = time.process_time() + 0.25
    while time.process_time() < end:
        sum(range(2000))


def in_parent() -> None:
    burn()


def in_first_child() -> None:
    burn()


def in_second_child() -> None:
    burn()


def main(method: str) -> None:
    targets = (in_first_child, in_second_child)
    if method == "kill":
        in_parent()
        os.kill(os.getpid(), signal.SIGKILL)
    elif method == "exit":
        for target in targets:
            if os.fork() == 0:
                return target()
        in_parent()
        for _ in targets:
            os.wait()
    else:
        multiprocessing.set_start_method(method)
        children = [multiprocessing.Process(target=target) for target in targets]
        for child in children:
            child.start()
        in_parent()
        for child in children:
            child.join()
    return None


if __name__ == "__main__":
    main(sys.argv[1])
