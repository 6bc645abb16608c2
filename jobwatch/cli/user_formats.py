"""Finds and reads the files that hold the user's own formats."""

from collections.abc import Sequence

from jobwatch.parsers.format import Format


def load_user_formats(named: Sequence[str]) -> list[Format]:
    """Those in the config folder, then those in the `named` files."""
    return []
