"""Spends its time in OpenBLAS, on the thread that calls it."""

import importlib
import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"
numpy = importlib.import_module("numpy")


def multiply(kind: str) -> None:
    matrix = numpy.ones((700, 700), kind)
    for _ in range(12):
        matrix @ matrix


for name in ("float32", "float64", "complex128"):
    multiply(name)
