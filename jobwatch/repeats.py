"""Remembers what a pure function made of the last few lines."""

from functools import lru_cache

repeated_nearby = lru_cache(maxsize=16)
"""Ranks say the same, and CI repeats its variables at each step. Results are shared."""
