"""Tools that quantize, prune or convert a model."""

from jobwatch.parsers.format import Format

FORMATS: tuple[type[Format], ...] = ()
