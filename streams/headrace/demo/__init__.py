"""A simulated city, for `headrace demo` and for benchmarks."""

from headrace.demo.city import City, simulate

__all__ = ["City", "simulate"]
