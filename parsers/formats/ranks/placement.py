"""How many ranks a job has and where they run, from launchers and from scripts' own lines."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.ranks import (
    JobPlaced,
    JobSized,
    LauncherSpoke,
    NodePlanned,
    RankPlaced,
    TasksPlaced,
    WriterPlaced,
)
from jobwatch.model.section import Capped, Event
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.formats.ranks.collectives import watchdog
from jobwatch.parsers.formats.ranks.lists import HOST, listed
from jobwatch.parsers.line import Line

_STOPPING = ("closing signal SIG", "Killing subprocess")
_FAILED = ("failed (exitcode: ", "exits with return code")
_LAUNCHER = (*_STOPPING, *_FAILED, "Setting OMP_NUM_THREADS", "global_rank_mapping")
_HOST_ROW = re.compile(rf" *host +: ({HOST})$")
_RANK_ROW = re.compile(r" *rank +: (\d{1,6}) \(local_rank: (\d{1,3})\)")
_STOPPED_PID = re.compile(r"(?:Sending process|Killing subprocess) (\d{1,9})")
_FAILED_PID = re.compile(r"(?:local_rank: \d+|^ *exitcode +: -?\d+) \(pid: (\d{1,9})\)")
_MOST_WORKERS = 256
_TASKS = re.compile(rf"srun: error: ({HOST}): tasks? ([\d,-]+): ")
_MAPPED = re.compile(rf"'({HOST})': \[([\d, ]++)\]")
_GLOO = re.compile(r"\[Gloo\] Rank (\d{1,6}) is connected to (\d{1,6}) peer")
_LIGHTNING = re.compile(r"GLOBAL_RANK: (\d{1,6}), MEMBER: \d+/(\d{1,6})")
_SIZE = re.compile(r"(?i)(?<![\w-])(?:dist_)?world[_ ]size['\"]?[ .:=]{1,60}+(\d{1,6})\b(?!\.\d)")
_NODE_LIST = re.compile(rf"(?i)node_?list ?[:=] ?({HOST})$")
_OWN_RANK = re.compile(
    r"(?i)(?<![\w-])(?<!local )(?<!node )(?:global_|world_)?rank[ :=]{1,3}(\d{1,6})\b"
)
# A name with a digit, unless it is called a host's; `gpu0` and `cuda:0` are devices.
_OWN_HOST = re.compile(
    rf"\b(?:(?i:hostname|host|node(?:_?name)?|ip) ?[:=] ?|on (?:host|node):? |"
    rf"(?:(?i:running) |\d )on:? (?=[\w.-]{{1,60}}\d)(?!(?i:cuda|gpu|cpu|npu|xpu)\d\b))"
    rf"(?=[A-Za-z]|\d+\.\d+\.)({HOST})(?![:/\[])"
)
_ANOTHER_HOST = re.compile(r"master|connect|server|port\b|endpoint|store|peer|error|http")
_SCRIPT_HOST = re.compile(r"(?i)(?:job )?(?:running on|host(?:name)? ?[:=]|node ?[:=])")


class Placement(Format):
    name = "placement"
    reads = (
        "ranks' nodes, from torchrun, srun, DeepSpeed, Ray and lines such as `rank 3 host=gpu04`"
    )
    checked_against = "real output"
    claims = False
    literals_decide = True
    literals = (
        *_LAUNCHER,
        *(
            "  host ",
            ": host ",
            "on host",
            "(local_rank: ",
            "exitcode ",
            "srun: error: ",
            "[Gloo] Rank",
            "GLOBAL_RANK: ",
        ),
        *("orld_size", "orld size", "orld Size", "ORLD_SIZE", "NODELIST", "odelist", "odeList"),
        *("ostname", "host=", "Host: ", "host: ", "node=", "Node: ", "node: ", "on node"),
        *("unning on", "from rank ", "world_rank="),
    )
    examples = (
        Example(
            "".join(f"[rank {rank}] hostname=gpu0{rank} world_size=3\n" for rank in range(3))
            + watchdog(0)
            + watchdog(1),
            {"suspects": [{"rank": 2, "node": "gpu02"}]},
            also=("distributed",),
        ),
        Example(
            "[launch.py:162:main] global_rank_mapping=defaultdict(<class 'list'>, {'gpu01': [0, 1], 'gpu02': [2, 3]})\n"
            + "".join(map(watchdog, (0, 1, 3))),
            {"suspects": [{"rank": 2, "node": "gpu02"}]},
            also=("distributed",),
        ),
    )

    def __init__(self) -> None:
        self._hosts: Capped[str, str | None] = Capped(caps.RANKS, "writers")
        """The row of torchrun's that waits for its rank. None where two nodes' rows are mixed."""
        self._stopped: Capped[str, tuple[str, ...]] = Capped(caps.RANKS, "writers")
        self._ended: Capped[str, tuple[str, ...]] = Capped(caps.RANKS, "writers")
        """The pids of the workers that a launcher has stopped, or has found dead."""

    def parse(self, line: Line) -> Iterator[Event]:
        text, writer = line.text, line.place.origin.label
        if found := _HOST_ROW.match(text):
            self._hosts.put(
                writer, found[1] if self._hosts.get(writer, found[1]) == found[1] else None
            )
            yield WriterPlaced(found[1])
        elif found := _RANK_ROW.match(text):
            yield RankPlaced(int(found[1]), self._hosts.pop(writer, None), int(found[2]))
            yield LauncherSpoke()
        elif found := _TASKS.search(text):
            yield TasksPlaced(found[1], listed(found[2]))
        elif found := _GLOO.search(text):
            yield RankPlaced(int(found[1]), among=int(found[2]) + 1)
            yield JobSized(int(found[2]) + 1)
        elif found := _LIGHTNING.search(text):
            yield RankPlaced(int(found[1]))
            yield JobSized(int(found[2]))
        elif found := _FAILED_PID.match(text):
            yield LauncherSpoke(_count(self._ended, writer, found[1]))
        elif any(words in text for words in _LAUNCHER):
            yield LauncherSpoke(self._reaped(text, writer))
            if "global_rank_mapping" in text:
                yield from (
                    NodePlanned(node, listed(ranks)) for node, ranks in _MAPPED.findall(text)
                )
        elif "NCCL " not in text:
            yield from _in_own_words(line)

    def _reaped(self, text: str, writer: str) -> int:
        """torchrun stops the living and then names one that died. DeepSpeed kills them all."""
        if stopping := _STOPPED_PID.search(text):
            _count(self._stopped, writer, stopping[1])
            return 0
        stopped = self._stopped.pop(writer, ())
        if not any(words in text for words in _FAILED):
            return 0
        self._ended.put(writer, stopped)
        dead = _FAILED_PID.search(text)
        return _count(self._ended, writer, dead[1]) if dead else len(stopped)


def _count(pids: Capped[str, tuple[str, ...]], writer: str, pid: str) -> int:
    known = pids.get(writer, ())
    if pid not in known and len(known) < _MOST_WORKERS:
        pids.put(writer, known := (*known, pid))
    return len(known)


def _in_own_words(line: Line) -> Iterator[Event]:
    text, lower = line.text, line.text.lower()
    if "world" in lower and (
        size := _SIZE.search(text, max(lower.find("world") - len("dist_"), 0))
    ):
        yield JobSized(int(size[1]))
    if "list" in lower and (only := _NODE_LIST.search(text)):
        yield JobPlaced(only[1], alone=True)
    elif len(text) > caps.TEXT or _ANOTHER_HOST.search(lower):
        return  # a host in a dump of settings may be anyone's
    elif host := _OWN_HOST.search(text):
        node, origin = host[1].rstrip("."), line.place.origin
        if rank := _OWN_RANK.search(text):
            yield RankPlaced(int(rank[1]), node)
        elif origin.certain and origin.rank is not None:
            yield RankPlaced(origin.rank, node)
        elif _SCRIPT_HOST.match(line.message):
            yield JobPlaced(node, alone=False) if origin.rank is None else WriterPlaced(node)
