"""The tests that are written in Python: live recordings and the benchmark."""
