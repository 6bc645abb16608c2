"""Joins a source to a reader: keeps up with it, and goes back in it."""
