"""Peels off what launchers, containers and CI systems put before a line."""

import re
from functools import lru_cache

from jobwatch.model.place import NO_ORIGIN, Origin
from jobwatch.parsers.timestamps import STAMP, seconds_since_epoch

# The last group that a wrapper closes says what it was. Each takes at most the one space that
# it added, because indentation carries meaning in tracebacks and in pip's output.
_WRAPPER = re.compile(
    rf"""
      (?:\[(?:titan\]\ )?)?{STAMP}\]?                                          # any timestamp
      (?:\ (?:stdout|stderr)\ [FP]|\ [0-9a-f]{{2}}[OE](?=[\ +])\+?)?           # CRI, GitLab
      (?P<stamp>\ |$|(?=\[)|:\ )
    | (?:P\d\ )?\ {{0,4}}(?P<task>\d{{1,4}}):(?:\ |$)                          # srun --label
    | \[rank(?P<rank>\d{{1,6}})\]:\ ?                                          # torch
    | \[(?:default|trainer|worker)(?P<local_rank>\d{{1,3}})\]:                 # torchrun --tee
    | \[(?:[^\],]{{1,80}},(?:mpirank:)?)?(?P<mpi>\d{{1,6}})(?:,[\w.-]+)?\]<std(?:out|err)>:\ ?
    | \((?P<actor>(?:[\w.<>]{{1,80}}\ |[\w-]{{1,80}},\ (?:rank=\d+,\ )?)?      # Ray, vLLM,
                  pid=\d+(?:,\ ip=[\w.:]+)?)\)\ ?                              # SkyPilot
    | \[pod/(?P<pod>[\w.-]+)/[\w.-]+\]\ ?                                      # kubectl --prefix
    | (?P<container>[a-z][\w.-]{{0,60}}[-_]\d{{1,3}})\ +\|(?:\ |$)             # docker compose
    | (?P<host>[a-z0-9]++(?:-[a-z0-9]++){{3,12}}                               # a pod's name,
              |(?:[a-z]{{1,12}}-)?(?:node|host|dgx)-?\d{{1,6}}                 # pdsh's host
              |\d{{1,3}}(?:\.\d{{1,3}}){{3}}):(?:\ (?!\ *[\d.]+(?:%|$))|$)
    | [A-Z][a-z]{{2}}\ +\d\d?\ \d\d:\d\d:\d\d\ (?P<journal>[\w.-]+)\ [\w.-]+\[\d+\]:(?:\ |$)
    | (?P<build>\#\d{{1,3}})\ \d+\.\d+(?:\ |$)                                 # BuildKit
    | (?P<pipes>\|\ )(?=[^|]*+\|?$)                                            # a Markdown table
    """,
    re.VERBOSE,
)
_MOST_WRAPPERS = 6


def peel(text: str) -> tuple[str, Origin, float | None]:
    """The text inside the wrappers, its writer, and the outermost timestamp."""
    origin, time, at = NO_ORIGIN, None, 0
    for _ in range(_MOST_WRAPPERS):
        found = _WRAPPER.match(text, at)
        if found is None:
            break
        at = found.end()
        kind = found.lastgroup
        if kind == "stamp":
            if time is None:
                time = seconds_since_epoch(*found.group("minute", "second", "zone"))
        elif kind == "pipes":
            text = text.removesuffix("|").rstrip()
        elif kind:
            origin = _within(origin, kind, found[kind])
    return text[at:], origin, time


@lru_cache(maxsize=4096)
def _within(outer: Origin, kind: str, name: str) -> Origin:
    """torch's global rank, which is innermost, outranks a task number or a local rank."""
    label, rank, node = outer
    if kind in ("task", "rank", "local_rank", "mpi"):
        rank = int(name)
    elif kind in ("pod", "container", "host", "journal"):
        node = name
    elif "ip=" in name:
        node = name.rpartition("ip=")[2]
    return Origin(f"{label} {name}".lstrip(), rank, node)
