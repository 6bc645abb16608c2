"""Errors, warnings and closing lines."""

from jobwatch.parsers.format import Format

FORMATS: tuple[type[Format], ...] = ()
