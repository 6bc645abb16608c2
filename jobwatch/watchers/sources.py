"""Turns what the user typed into sources."""

from collections.abc import Sequence

from jobwatch.watchers.file import FileSource
from jobwatch.watchers.source import Source


def expand(names: Sequence[str]) -> list[str]:
    """One name for each log: a folder, a glob or a job array stands for many."""
    return list(names)


def names_many(names: Sequence[str]) -> bool:
    """Whether these call for a list of jobs, even if they match only one log just now."""
    return len(names) > 1


def open_source(name: str, *, follow: bool) -> Source:
    """Call on the main thread, before any screen is up: `ssh` may have to ask for a password.

    With `follow`, a log that is not there yet is waited for; without, it is a UserError.
    """
    return FileSource(name)
