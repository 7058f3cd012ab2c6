"""Threads take turns at running one subinterpreter, which the main thread made and never enters.

A true stack has `guest_KIND` only inside `host_KIND`. It runs on CPython 3.10 and later, and prints a line
when it is under way.
"""

from __future__ import annotations

import importlib
import sys
import threading

SOURCE = """
from time import perf_counter
def burn(end):
    while perf_counter() < end:
        pass
def guest_lasting():
    burn(perf_counter() + 100e-6)
def guest_brief():
    burn(perf_counter() + 100e-6)
"""

module = importlib.import_module("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
interpreter = module.create()


def host_brief() -> None:
    module.run_string(interpreter, "guest_brief()")


def host_lasting() -> None:
    module.run_string(interpreter, "guest_lasting()")


def take_turns() -> None:
    """A brief thread may begin and end between two reads of the list of threads."""
    module.run_string(interpreter, SOURCE)
    print("ready", flush=True)
    while True:
        host_lasting()
        brief = threading.Thread(target=host_brief)
        brief.start()
        brief.join()


if __name__ == "__main__":
    lasting = threading.Thread(target=take_turns)
    lasting.start()
    lasting.join()
