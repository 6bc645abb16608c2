"""Judges a View at a given time: how far, how long, how healthy. No I/O and no clock."""
