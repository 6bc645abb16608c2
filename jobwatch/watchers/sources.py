"""Turns what the user typed into sources."""

import glob
import os
import re
import stat
from collections.abc import Sequence

from jobwatch.errors import UserError
from jobwatch.watchers import cluster
from jobwatch.watchers.decoding import DecodedSource
from jobwatch.watchers.file import FileSource
from jobwatch.watchers.pipe import STANDARD_INPUT, PipeSource
from jobwatch.watchers.source import Source

_WILDCARD = re.compile(r"[*?]|\[.+\]")
_NOT_A_LOG = re.compile(
    r"""
      ^\. | ~$ | ^core(?:\.\d+)?$ | ^(?:Makefile|Dockerfile|LICENSE|README) | \.tfevents\.
    | ^requirements.*\.txt$
    | \.(?: py[co]? | ipynb | sh | bash | sbatch | slurm | c | cpp | cu | h | so | o | whl
          | json | ya?ml | toml | ini | cfg | conf | env | lock | pid | md | rst | html
          | pth? | ckpt | bin | safetensors | gguf | onnx | model | npy | npz | pkl | pickle | h5
          | parquet | arrow | db | sqlite | wandb | sif | zip | tgz | tar(?:\.\w+)?
          | png | jpe?g | gif | svg | pdf | mp4 | wav )$
    """,
    re.VERBOSE,
)


def expand(names: Sequence[str]) -> list[str]:
    """One name for each log: a folder, a glob or a job array stands for many, or for none.

    Call it again to find the logs that have appeared since.
    """
    cluster.look_up(names)
    return list(dict.fromkeys(log for name in names for log in _expand(name)))


def names_many(names: Sequence[str]) -> bool:
    """Whether these call for a list of jobs, even if they match only one log just now."""
    if len(names) != 1:
        return bool(names)
    (name,) = names
    if _is_literal(name):
        return name != STANDARD_INPUT and os.path.isdir(name)
    if cluster.claims(name) and not _matches(name):
        cluster.look_up(names)
        return cluster.names_many(name)
    return bool(_WILDCARD.search(name)) or name.endswith("/")


def open_source(name: str, *, follow: bool) -> Source:
    """Call on the main thread, before any screen is up: `ssh` may have to ask for a password.

    With `follow`, a log that is not there yet is waited for; without, it is a UserError.
    """
    if not _is_literal(name) and cluster.claims(name):
        return DecodedSource(cluster.open_source(name, follow))
    if _is_pipe(name):
        # To refuse a pipe that is being watched would be to kill the job that writes to it.
        return DecodedSource(PipeSource(name, follow=follow), refuse_binary=not follow)
    return DecodedSource(FileSource(name, follow=follow))


def _is_literal(name: str) -> bool:
    """A file that exists is meant, whatever else its name could be read as."""
    return name == STANDARD_INPUT or os.path.lexists(name)


def _is_pipe(name: str) -> bool:
    if name in (STANDARD_INPUT, os.devnull):
        return True
    if not name:
        raise UserError("the name of the log is empty")
    try:
        mode = os.stat(name).st_mode
    except OSError:
        return False
    if not stat.S_ISREG(mode) and not stat.S_ISFIFO(mode):
        raise UserError(f"{name} is a {'folder' if stat.S_ISDIR(mode) else 'device'}, not a log")
    return stat.S_ISFIFO(mode)


def _expand(name: str) -> list[str]:
    if name == STANDARD_INPUT:
        return [name]
    if paths := [name] if _is_literal(name) else _matches(name):
        return [log for path in paths for log in _logs_at(path)]
    if cluster.claims(name):
        return cluster.expand(name)
    return [] if _WILDCARD.search(name) or name.endswith("/") else [name]


def _matches(pattern: str) -> list[str]:
    if not _WILDCARD.search(pattern):
        return []
    return sorted(glob.glob(os.path.expanduser(pattern), recursive=True), key=_in_natural_order)


def _logs_at(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [f"./{path}" if path == STANDARD_INPUT else path]
    try:
        with os.scandir(path) as entries:
            logs = [it.path for it in entries if not _NOT_A_LOG.search(it.name) and _is_file(it)]
    except OSError as error:
        raise UserError(f"cannot list {path}: {error.strerror}") from error
    return sorted(logs, key=_in_natural_order)


def _is_file(entry: os.DirEntry[str]) -> bool:
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()


def _in_natural_order(name: str) -> str:
    """`job-9` comes before `job-10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)
