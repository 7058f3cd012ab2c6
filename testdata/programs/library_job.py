"""A realistic job with deep stacks: it tokenises, compiles and pretty-prints modules of the standard library.

usage: library_job.py SECONDS
"""

import ast
import difflib
import inspect
import io
import json
import pprint
import sys
import time
import tokenize


def analyse(source: str) -> int:
    tokens = list(tokenize.generate_tokens(io.StringIO(source).readline))
    tree = ast.parse(source)
    rewritten = ast.unparse(tree)
    changes = difflib.unified_diff(source.splitlines(), rewritten.splitlines())
    summary = {"tokens": [token.string for token in tokens[:2000]], "changes": list(changes)}
    return len(pprint.pformat(json.loads(json.dumps(summary, indent=1)))) + len(ast.dump(tree))


def main() -> None:
    deadline = time.process_time() + float(sys.argv[1])
    while time.process_time() < deadline:
        for module in (difflib, pprint, tokenize):
            analyse(inspect.getsource(module))


if __name__ == "__main__":
    main()
