"""Measures clserve beside its peer and its floors. Run it with scripts/benchmark."""
