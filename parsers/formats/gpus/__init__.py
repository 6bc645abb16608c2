"""Tools that print the state of GPUs."""

from jobwatch.parsers.format import Format

FORMATS: tuple[type[Format], ...] = ()
