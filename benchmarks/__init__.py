"""Drillyard beside its peers. `make benchmarks` runs them all; see docs/figures.md."""
