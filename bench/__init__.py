"""Loopwright's benchmarks; see README.md in this folder."""
