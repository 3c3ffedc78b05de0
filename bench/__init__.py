"""The benchmark. docs/benchmark.md has its variables and its method."""
