"""Peels off what launchers, containers and CI systems put before a line."""

from functools import lru_cache

from jobwatch import lazy_re as re
from jobwatch.logging_prefix import message_of
from jobwatch.model import caps
from jobwatch.model.place import NO_ORIGIN, Origin
from jobwatch.parsers.timestamps import STAMP, seconds_since_epoch

# A rank as scripts spell it: `[rank 1]`, `[RANK: 1/8]`, `[rank1]`, and `rank=1`.
_BRACKETED = r"\[(?i:(?:global[_\ ])?rank)[:=_-]?\ {0,4}(?=\d{1,6}(?:/\d{1,6})?\])"
_ASSIGNED = r"(?i:(?:global_)?rank)=(?=\d{1,6}(?:/\d{1,6})?[\ |:,\]])"
# A logger marks only a message's first line, so its mark names the rank but no stream of lines.
_LOGGED = r"[-|:\ ]{0,4}\[?(?:DEBUG|INFO|WARN|ERROR|CRITICAL|\d\d:\d\d|\d{2,4}[-/]\d\d[-/\ ])"
# The rank of a matrix is spelled alike.
_NOT_A_MATRIX = r"(?!.{0,60}(?i:alpha|lora))"
# srun cuts a long line anywhere, so a bar's count right after its label may lack its first digits.
_CUT_COUNT = r"(?:\d[\d.]*+[kMGT]?/\S++\ (?=\[\d++:)|)"
# Every wrapper begins so, and most text does not, which spares it the branches.
# `\w` covers the ranges too, but they are tested far sooner.
_MAY_BE_WRAPPED = r"(?=[\[(\#|]|[a-zA-Z0-9\w./-]*+(?:[:=]|\ ++[\d|\[]))"

# The last group that a wrapper closes says what it was. Each takes at most the one space that
# it added, because indentation carries meaning in tracebacks and in pip's output.
# `(?:x|)` is `(?:x)?` at a fraction of the cost.
_WRAPPER = re.compile(
    rf"""
    {_MAY_BE_WRAPPED} (?:
      (?:\[titan\]\ |\[|){STAMP}\]?+                                           # any timestamp
      (?:\ std(?:out|err)\ [FP]|\ [0-9a-f][0-9a-f][OE](?=[\ +])\+?|)           # CRI, GitLab
      (?P<stamp>\ |$|(?=\[)|:\ )
    | (?:P\d\ |)\ {{0,4}}+(?P<task>\d{{1,4}}+):(?:\ {_CUT_COUNT}|$)            # srun --label
    | \[rank(?P<rank>\d{{1,6}})\]:\ ?                                          # torch
    | [0-9a-f]{{8}}\ \[rank=(?P<determined>\d{{1,6}})\]\ \|\|(?:\ |$)              # Determined
    | (?:{_BRACKETED}|{_ASSIGNED}{_NOT_A_MATRIX})(?P<spelled>\d++)(?:/\d++)?+  # a script's own
      (?:\]:?+|:|\ \||(?=\ ))(?!{_LOGGED})(?:\ |(?=\[)|$)
    | \[(?:default|trainer|worker)(?P<local_rank>\d{{1,3}})\]:                 # torchrun --tee
    | \[(?:[^\],]{{1,80}},(?:mpirank:)?)?(?P<mpi>\d{{1,6}})(?:,[\w.-]+)?\]<std(?:out|err)>:\ ?
    | \((?P<actor>(?:[\w.<>]{{1,80}}(?:\[rank=\d{{1,6}}\]|\ rank=\d{{1,6}})?\  # Ray, vLLM,
                    |[\w-]{{1,80}},\ (?:rank=\d+,\ )?)?                        # SkyPilot
                  pid=\d+(?:,\ ip=[\w.:]+)?)\)\ ?
    | \[pod/(?P<pod>[\w.-]+)/[\w.-]+\]\ ?                                      # kubectl --prefix
    | \[node/(?P<node>[\w.-]+)\]\                                              # k8s://…/job/
    | (?P<container>[a-z][\w.-]{{0,60}}[-_]\d{{1,3}})\ +\|(?:\ |$)             # docker compose
    | (?P<host>[a-z0-9]++(?:-[a-z0-9]++){{3,12}}                               # a pod's name,
              |(?:[a-z]{{1,12}}-)?(?:node|host|dgx)-?\d{{1,6}}                 # pdsh's host
              |\d{{1,3}}(?:\.\d{{1,3}}){{3}}):(?:\ (?!\ *[\d.]+(?:%|$))|$)
    | [A-Z][a-z]{{2}}\ +\d\d?\ \d\d:\d\d:\d\d\ (?P<journal>[\w.-]+)\ [\w.-]+\[\d+\]:(?:\ |$)
    | [A-Z][a-z]{{2}}\ \d\d\ \d\d:\d\d:\d\d(?:\ (?!\d{{4}}(?:\ |$)|[A-Z]{{3,4}}\ \d{{4}})|$)  # ts
    | (?P<build>\#\d{{1,3}})\ \d+\.\d+(?:\ |$)                                 # BuildKit
    | (?P<pipes>\|\ )(?=[^|]*+\|?$)                                            # a Markdown table
    )
    """,
    re.VERBOSE,
)
_MOST_WRAPPERS = 6
# SkyPilot's `, rank=1,` numbers the node.
_ACTOR_RANK = re.compile(r"(?:\[|\w )rank=(\d+)")
_MENTION = re.compile(
    r"(?=[\[gGrR])"  # or every branch is tried at every character
    rf"(?:{_BRACKETED}|\b{_ASSIGNED}{_NOT_A_MATRIX}|\b[Rr]ank\ (?=\d{{1,6}}(?::|\ \|)\ \D))(\d+)"
)
_MENTION_REACH = 120


def peel(text: str) -> tuple[str, Origin, float | None]:
    """The text inside the wrappers, its writer, and the outermost timestamp."""
    origin, time = NO_ORIGIN, None
    if found := _WRAPPER.match(text):
        room = _MOST_WRAPPERS
        while found:
            kind, at = found.lastgroup, found.end()
            if kind == "stamp":
                if time is None:
                    time = seconds_since_epoch(found[1], found[2], found[3])
            elif kind == "pipes":
                text = text.removesuffix("|").rstrip()
            elif kind:
                origin = _within(origin, kind, found[kind])
            found = _WRAPPER.match(text, at) if (room := room - 1) else None
        text = text[at:]
    # One letter is found many times faster than three.
    if (("k" in text and "ank" in text) or ("K" in text and "ANK" in text)) and not origin.certain:
        origin = _signed(origin, text)
    return text, origin, time


def _signed(origin: Origin, text: str) -> Origin:
    """With a rank that stands in the logger's prefix or opens the message."""
    found = _MENTION.search(text, 0, _MENTION_REACH)
    # In the messages of torch's C++, a rank counts within its process group.
    if found is None or ".cpp:" in text[: found.start()]:
        return origin
    if found.start() > len(text) - len(message_of(text)) and text[: found.start()].strip("[-|: "):
        return origin
    return origin._replace(rank=int(found[1]), certain=True, outer=origin.label)


@lru_cache(maxsize=2 * caps.RANKS)  # srun's label and torch's
def _within(outer: Origin, kind: str, name: str) -> Origin:
    """A process's own word for its rank outranks a task number or a local rank."""
    origin = outer._replace(label=f"{outer.label} {name}".lstrip())
    if kind in ("pod", "node", "container", "host", "journal"):
        return origin._replace(node=name)
    if kind in ("task", "local_rank"):
        return origin if outer.certain else origin._replace(rank=int(name))
    if kind == "actor":
        if "ip=" in name:
            origin = origin._replace(node=name.rpartition("ip=")[2])
        name = ranked[1] if (ranked := _ACTOR_RANK.search(name)) else ""
    if not name.isdecimal() or (outer.certain and kind != "rank"):
        return origin
    return origin._replace(rank=int(name), certain=True, outer=outer.label)
