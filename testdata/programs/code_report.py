"""A job to draw: parses and measures some of the standard library, and prints a report as JSON."""

import argparse
import ast
import difflib
import inspect
import json
import textwrap
import tokenize
from collections import Counter
from types import ModuleType


def count_nodes(tree: ast.AST) -> Counter[str]:
    return Counter(type(node).__name__ for node in ast.walk(tree))


def count_tokens(source: str) -> int:
    lines = iter(source.splitlines(keepends=True))
    return sum(1 for _ in tokenize.generate_tokens(lambda: next(lines)))


def wrap_docstrings(tree: ast.AST) -> list[str]:
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return [textwrap.fill(ast.get_docstring(function) or "", 40) for function in functions]


def compare_halves(source: str) -> float:
    return difflib.SequenceMatcher(None, source[:5000], source[-5000:]).ratio()


def describe(module: ModuleType) -> dict[str, object]:
    source = inspect.getsource(module)
    tree = ast.parse(source)
    return {
        "nodes": count_nodes(tree),
        "tokens": count_tokens(source),
        "docstrings": wrap_docstrings(tree),
        "similarity": compare_halves(source),
    }


def main() -> None:
    modules = [argparse, ast, difflib, inspect, textwrap, tokenize] * 4
    print(json.dumps([describe(module) for module in modules], indent=2))


main()
