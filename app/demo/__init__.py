"""Invented practitioners and feeds, for the demo, tests and benchmarks."""
