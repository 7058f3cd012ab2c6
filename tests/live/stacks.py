"""Reads stacks from collapsed text, Firefox profiles and perf, and judges those of call_tree.py."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from tests.live.recording import run

# Weights by stack. A stack is the thread's name and then its frames, root first.
Stacks = Counter[tuple[str, ...]]

TREE_FUNCTION = re.compile(r"(?:py::|JS:)?node(?:_([a-z]+))?(?:[: ]generated_tree\.(?:py|js:\d+:\d+))?")
CHAIN_FUNCTION = re.compile(r"(?:py::)?(left|right|still|at\d+)_(\d+)(?::(\w+)\.py)?")
PERF_FRAME = re.compile(r"\s*[0-9a-f]+ (.*)")


def from_collapsed(text: str) -> Stacks:
    stacks: Stacks = Counter()
    for line in text.splitlines():
        frames, _, weight = line.rpartition(" ")
        stacks[tuple(frames.split(";"))] += int(weight)
    return stacks


def from_firefox(path: Path, is_weighted: bool = True) -> Stacks:
    profile = json.loads(gzip.decompress(path.read_bytes()))
    shared = profile["shared"]
    names = [shared["stringArray"][shared["funcTable"]["name"][row]] for row in shared["frameTable"]["func"]]
    paths: list[tuple[str, ...]] = []
    for parent, frame in zip(shared["stackTable"]["prefix"], shared["stackTable"]["frame"], strict=True):
        paths.append((*(() if parent is None else paths[parent]), names[frame]))
    stacks: Stacks = Counter()
    for thread in profile["threads"]:
        samples = thread["samples"]
        for row, weight in zip(
            samples["stack"], samples.get("weight") or [1] * samples["length"], strict=True
        ):
            stacks[(thread["name"], *(() if row is None else paths[row]))] += weight if is_weighted else 1
    return stacks


def from_perf_script(folder: Path) -> Stacks:
    """Weighted by period."""
    text = run("perf", "script", "-i", "perf.data", "--no-inline", "-F", "comm,period,ip,sym", folder=folder)
    stacks: Stacks = Counter()
    for sample in filter(str.strip, text.split("\n\n")):
        heading, *lines = sample.strip().splitlines()
        thread, period = heading.rsplit(maxsplit=1)
        frames = [match[1] for line in reversed(lines) if (match := PERF_FRAME.fullmatch(line))]
        stacks[(thread, *frames)] += int(period)
    return stacks


def verdict(stack: tuple[str, ...], levels: int) -> str:
    """complete: root to leaf. partial: a true piece of that. wrong: calls that were never made."""
    paths = [match[1] or "" for frame in stack if (match := TREE_FUNCTION.fullmatch(frame))]
    if not paths:
        return "outside"
    if paths != [paths[-1][:length] for length in range(len(paths[0]), len(paths[-1]) + 1)]:
        return "wrong"
    return "complete" if len(paths) == levels + 1 else "partial"


def score_tree(stacks: Stacks, levels: int = 4) -> Counter[str]:
    """Weights by verdict, for a tree with `levels` below its root."""
    score: Counter[str] = Counter()
    for stack, weight in stacks.items():
        score[verdict(stack, levels)] += weight
    return score


def without_start_and_exit(stacks: Stacks) -> Stacks:
    """Those of call_tree.py at work. On the wall clock, an interpreter may take any time to start."""
    return Counter(
        {
            stack: weight
            for stack, weight in stacks.items()
            if any(frame.startswith(("py::burn:", "py::node")) for frame in stack)
        }
    )


def chain_of(stack: tuple[str, ...]) -> str | None:
    """The kind of chain in a stack of restless.py, or "" if it is between two. None if it never existed."""
    if [frame.removeprefix("py::").partition(":")[0] for frame in stack[1:3]] != ["<module>", "main"]:
        return None
    links = [CHAIN_FUNCTION.fullmatch(frame) for frame in stack[3:]]
    if not any(links):
        return ""
    kind = links[0][1] if links[0] else None
    is_true = all(
        link and (link[1], int(link[2]), link[3] or kind) == (kind, level, kind)
        for level, link in enumerate(links)
    )
    return kind if is_true else None


def weight_of(stacks: Stacks, accepts: Callable[[tuple[str, ...]], bool]) -> int:
    return sum(weight for stack, weight in stacks.items() if accepts(stack))


def threads_of(stacks: Stacks) -> set[str]:
    return {stack[0] for stack in stacks}
