"""Pipelines and CI systems."""

from jobwatch.parsers.format import Format

FORMATS: tuple[type[Format], ...] = ()
