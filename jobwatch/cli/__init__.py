"""The `jobwatch` command."""

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from jobwatch.cli.arguments import parse_arguments
from jobwatch.errors import UserError
from jobwatch.inert import inert

WRONG_CALL = 2
INTERRUPTED = 128 + signal.SIGINT
# Reading makes millions of small objects and no cycles, so the default of 700 only costs time.
OBJECTS_BETWEEN_COLLECTIONS = 20_000


def complain(problem: object) -> None:
    print(f"jobwatch: {inert(str(problem))}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the locale may lack a log's characters
    try:
        arguments = parse_arguments(argv)
        # Each command is a module of its own, so that none pays for another's imports.
        command = importlib.import_module(f"jobwatch.cli.{arguments.command}")
        status: int = command.run(arguments)
        sys.stdout.flush()
    except UserError as error:
        complain(error)
        return WRONG_CALL
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status
