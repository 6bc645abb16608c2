"""Package managers and file transfers."""

from jobwatch.parsers.format import Format

FORMATS: tuple[type[Format], ...] = ()
