"""The benchmarks of the tuner itself."""
