"""Writes a View as text or JSON."""
