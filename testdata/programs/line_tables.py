"""Prints the line table of some awkward code, and the line that this interpreter gives each instruction.

The fields are the minor version, the first line, the table in hex, and a line for every two bytes of code.
"""

from __future__ import annotations

import dis
import sys
from typing import Any

SOURCE = (
    "def awkward(items):\n"
    "    try:\n"
    "        for item in items:\n"
    + "\n" * 300
    + "            yield [\n"
    + "                item,\n" * 3
    + f"                {' + '.join(['item'] * 70)},\n"
    + "            ]\n"
    "    except OSError as error:\n"
    "        raise ValueError from error\n"
)

scope: dict[str, Any] = {}
exec(compile("\n" * 6 + SOURCE, "awkward.py", "exec"), scope)
code: Any = scope["awkward"].__code__
offsets = range(0, len(code.co_code), 2)
if hasattr(code, "co_lines"):
    table = code.co_linetable
    lines = [next(line for start, end, line in code.co_lines() if start <= at < end) for at in offsets]
else:
    table = code.co_lnotab
    lines = [[line for start, line in dis.findlinestarts(code) if start <= at][-1] for at in offsets]
print(sys.version_info[1], code.co_firstlineno, table.hex(), *(line or 0 for line in lines))
