"""Turns bytes into events, and events into a Job. No I/O, no clock, no UI."""
