"""Reads `name: number` fields out of any line. Every trainer's format builds on this."""
