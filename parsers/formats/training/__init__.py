"""Trainers, and figures of speed and quality."""

from jobwatch.parsers.format import Format

FORMATS: tuple[type[Format], ...] = ()
