"""Changes to a log that must leave its verdict alone."""

import re

WRAPPERS = (
    "[pod/trainer-0/main] ",
    "2026-02-03T08:15:00.123456789Z ",
    "0: ",
    "Feb 03 08:15:00 ",
    "[default0]:",
    "(Trainer pid=4100, ip=10.0.0.5) ",
    "trainer-1  | ",
)
CHATTER = (
    "gpu12:7001:7044 [{0}] NCCL INFO Channel {0:02}/0 : 3[3] -> 2[2] via P2P/CUMEM/read\n",
    "2026/02/03 08:15:00.{0:03}, 0, NVIDIA H100, 61, {0} %, 40000 MiB, 81559 MiB\n",
    "wandb: - 0.{0} MB of 9.1 MB uploaded\r",
    "heartbeat {0}: the sidecar is alive\n",
)


def lines_of(log):
    return re.findall(rb"[^\n]*\n|[^\n]+", log)


def wrapped(log, wrapper):
    return b"".join(wrapper.encode() + line for line in lines_of(log))


def with_chatter(log, chatter, count, place):
    """`place` is a share of the log's lines."""
    lines = [line.rstrip(b"\n") + b"\n" for line in lines_of(log)]
    at = round(place * len(lines))
    noise = "".join(chatter.format(number % 97) for number in range(count)) + "\n"
    return b"".join([*lines[:at], noise.encode(), *lines[at:]])


def on_ranks(log, ranks):
    """Every rank says each line before any says the next."""
    return b"".join(
        b"%d: %b\n" % (rank, line.rstrip(b"\n")) for line in lines_of(log) for rank in range(ranks)
    )
