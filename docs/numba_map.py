"""Makes numba write a perf map. Import this before any function is compiled.

numba has no such option, so this wraps two of its private hooks, which see each object file that it loads.
"""

import atexit
import os
import struct
from collections.abc import Iterator
from typing import Any

from numba.core import codegen, registry  # type: ignore[import-not-found]

SYMBOL_TABLE = 2
FUNCTION = 2
sizes: dict[str, int] = {}


def functions_of(elf: bytes) -> Iterator[tuple[str, int]]:
    """The name and size of each function in a 64-bit little-endian object."""
    table, count = struct.unpack_from("<40xQ12xH", elf)
    sections = [struct.unpack_from("<4xI16xQQI", elf, table + 64 * row) for row in range(count)]
    for kind, start, length, link in sections:
        symbols = elf[start : start + length] if kind == SYMBOL_TABLE else b""
        for offset, info, size in struct.iter_unpack("<IB11xQ", symbols):
            name = sections[link][1] + offset
            if info % 16 == FUNCTION and size:
                yield elf[name : elf.index(0, name)].decode(), size


def watch(hook_name: str) -> None:
    hook = getattr(codegen.JITCodeLibrary, hook_name)

    def watched(module: Any, *compiled: bytes) -> Any:
        cached = hook(module, *compiled)
        for elf in filter(None, (*compiled, cached)):
            for name, size in functions_of(elf):
                sizes.setdefault(name, size)
        return cached

    setattr(codegen.JITCodeLibrary, hook_name, staticmethod(watched))


@atexit.register
def write_map() -> None:
    engine = registry.cpu_target.target_context.codegen()._engine
    with open(f"/tmp/perf-{os.getpid()}.map", "a") as lines:
        for name, size in sizes.items():
            if address := engine.get_function_address(name):
                lines.write(f"{address:x} {size:x} {name}\n")


watch("_object_compiled_hook")
watch("_object_getbuffer_hook")
