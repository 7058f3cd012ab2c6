"""Tests that record real programs with perf."""
