"""Python's tracebacks, followed for each writer and through chained exceptions."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.alerts import CapHit, Warned
from jobwatch.model.endings import Failed, ProcessState, Role
from jobwatch.model.kinds import Kind
from jobwatch.model.place import Place
from jobwatch.model.section import Event
from jobwatch.parsers.format import CLAIMED, KEEP_READING, Example, Format
from jobwatch.parsers.formats.failures.diagnoses import DIAGNOSES, failure
from jobwatch.parsers.formats.failures.traceback_lines import (
    CAUSED,
    DURING,
    ESCAPED_HEADER,
    HEADER,
    StackFrame,
    exception_after_frames,
    frame_in,
)
from jobwatch.parsers.glue import unglued
from jobwatch.parsers.line import Line
from jobwatch.parsers.wording import phrases

# The traceback after one of these does not end its process.
_HARMLESS = ("Exception ignored", "--- Logging error ---", "Error in atexit", "Exception in thread", "Exception occurred during processing", "Exception in callback", "was never retrieved")  # fmt: skip
_SAYS_HARMLESS = phrases(*map(re.escape, _HARMLESS))
_FINALIZERS = ("_run_finalizers", "_exitfunc", "_exit_function", "__del__")
# The one after these does, though its frames do not reach the top.
_FATAL = ("Error executing job with overrides",)
# Raised and caught as a matter of course, so what went wrong while handling them is the news.
_CONTROL_FLOW = re.compile(r"(?:\w+\.)?(?:KeyError|StopIteration|Empty)\b")
# These, and a DataLoader, only pass on the traceback that follows.
_WRAPPERS = ("ExceptionGroup: ", "RayTaskError", "ActorDiedError", "RayActorError")
_SPAWNED = re.compile(r"-- Process (\d{1,6}) terminated with the following error")
_PASSED_ON = "passed on"
# What a handler runs into as it saves and shuts down.
_OF_TEARDOWN = (Kind.NCCL, Kind.GPU_FAULT, Kind.CUDA_OOM, Kind.DISK_FULL)
_GUTTER = " |+│"
_STRAY_LINES = 40
_DEEPEST_OWN_INDENT = 6
_ISOLATED_BUILD = "The build cannot see your packages: install this one first, then use --no-build-isolation."  # fmt: skip


class _Chain(Struct):
    """One writer's traceback, with those that it is chained to."""

    harmless: bool = False
    fatal: bool = False
    root: Failed | None = None
    link: str | None = None
    """How the traceback to come is tied to the one before."""
    reading: bool = False
    """Between a header or first frame, and its exception."""
    header: Place | None = None
    outermost: StackFrame | None = None
    frame_indent: int = 0
    users_frame: StackFrame | None = None
    in_build: bool = False
    idle_lines: int = 0
    rank: int | None = None
    """Of the process whose traceback torch's `spawn` passes on."""
    margin: str = ""
    """What stood before the header. A logger may put the like before every line."""

    def without_margin(self, line: Line) -> str:
        width = len(self.margin)
        repeats = (
            width
            and line.text[width - 2 : width] == self.margin[-2:]
            and line.text[0] == self.margin[0]
        )
        return line.text[width:] if repeats else line.message


def _traceback(*frames: str, raised: str) -> str:
    lines = (
        f'  File "{path}", line 7, in {name}\n    go()' for path, name in map(str.split, frames)
    )
    return "\n".join((f"{HEADER}:", *lines, raised))


def _uncaught(raised: str) -> str:
    return _traceback("/jobs/fit.py <module>", raised=raised)


class Tracebacks(Format):
    name = "traceback"
    reads = "Python's tracebacks, also rich's and IPython's: by rank, and through chains"
    checked_against = "real output"
    literals = (HEADER, '", line ', "Error: ", *_HARMLESS, *_FATAL)
    literals_decide = True
    examples = (
        *(
            Example(
                _uncaught(each.example),
                {"cause": {"kind": each.kind, "text": each.example}},
            )
            for each in DIAGNOSES
        ),
        Example(
            _traceback("/jobs/data.py read", raised="shards.Corrupt: shard 4")
            + f"\n\n{CAUSED} of the following exception:\n\n"
            + _uncaught("RuntimeError: cannot go on"),
            {"cause": {"kind": "exception", "text": "shards.Corrupt: shard 4", "line": 4}},
        ),
        Example(
            "  File \"/jobs/fit.py\", line 3\n    def fit(\n           ^\nSyntaxError: '(' was never closed",
            {"cause": {"kind": "exception", "line": 4}},
        ),
        Example(
            f"╭──────── {HEADER} ────────╮\n│ /jobs/fit.py:7 in <module>  │\n│ ❱ 7 go()  │\n╰────────╯\nKeyError: 'text'",
            {"cause": {"text": "KeyError: 'text'"}},
        ),
        Example(
            "Exception ignored in: <function Pool.__del__ at 0x7f00>\n"
            + _traceback("/env/lib/python3.11/pool.py __del__", raised="OSError: handle is closed"),
            {"outcome": "unfinished", "alerts": [{"text": "OSError: handle is closed"}]},
        ),
    )

    def __init__(self) -> None:
        self._chains: dict[str, _Chain] = {}

    def parse(self, line: Line) -> Iterator[Event]:
        held = line.place.origin.label
        line = unglued(line)
        if line.text:
            yield from self._read(line)
        if chain := self._chains.get(held):
            if chain.idle_lines <= _STRAY_LINES:  # after that its exception has to find it
                yield KEEP_READING
        elif len(self._chains) >= caps.RANKS:
            yield CapHit(caps.RANKS, "open tracebacks")
        if line.place.origin.label != held:  # that writer is held from its first line of its own
            self._chains.pop(line.place.origin.label, None)

    def finish(self) -> Iterator[Event]:
        for chain in self._chains.values():
            cut_short = chain.reading and chain.header and chain.outermost and not chain.root
            if cut_short and not chain.harmless and not chain.idle_lines > 2:
                yield Failed(
                    Kind.EXCEPTION,
                    f"{HEADER}:",
                    None,
                    Role.EXIT,
                    ProcessState.CAUGHT,
                    place=chain.header,
                )

    def _read(self, line: Line) -> Iterator[Event]:
        writer = line.place.origin.label
        chain = self._chains.get(writer)
        message = chain.without_margin(line) if chain and chain.reading else line.message
        text = message.lstrip(_GUTTER)
        indent = len(line.text) - len(text)
        if ESCAPED_HEADER in text:
            return
        if spawned := _SPAWNED.match(text):
            chain = chain or self._keep(line, _Chain())
            chain.rank, chain.link = int(spawned[1]), _PASSED_ON
        elif HEADER in text and not text.startswith(("print", "echo", '"', "{", "['")):
            self._begin(line, text)
            yield CLAIMED
        elif frame := frame_in(text):
            if chain is None or not chain.reading:
                chain = self._begin(line, None)
            _note_frame(chain, frame, indent)
            yield CLAIMED
        elif _SAYS_HARMLESS.search(text):
            self._keep(line, _Chain(harmless=True, link=""))
        elif text.startswith(_FATAL):
            self._keep(line, _Chain(fatal=True, link=""))
        elif chain is None:
            return
        elif text.startswith((CAUSED, DURING)):
            chain.link, chain.idle_lines = text, 0
            yield CLAIMED
        elif chain.reading:
            yield from self._look_for_exception(chain, line, text, indent)
        else:
            chain.idle_lines += 1
            if chain.idle_lines >= (_STRAY_LINES if chain.root else 4):  # no link is to come
                del self._chains[writer]

    def _keep(self, line: Line, chain: _Chain) -> _Chain:
        writer = line.place.origin.label
        if writer in self._chains or len(self._chains) < caps.RANKS:
            self._chains[writer] = chain
        return chain

    def _begin(self, line: Line, header: str | None) -> _Chain:
        writer = line.place.origin.label
        chain = self._chains.get(writer)
        if chain and chain.root and header and header.startswith("Original"):
            chain.link = _PASSED_ON
        if chain is None or (chain.link is None and not chain.reading):
            # Unlabelled ranks and Ray print more frames after an exception, without a header.
            harmless = bool(chain and chain.harmless and header is None)
            chain = self._keep(line, _Chain(harmless))
        if not chain.reading:
            chain.outermost = chain.users_frame = None
        chain.reading, chain.idle_lines = True, 0
        chain.header = line.place if header or chain.link == _PASSED_ON else None
        if header:
            chain.margin = line.text[: min(line.text.find(HEADER), caps.NAME)]
        chain.harmless |= line.level in ("WARNING", "WARN", "INFO", "DEBUG")
        chain.fatal |= bool(header and header.endswith(")") and not header.startswith(HEADER))
        return chain

    def _look_for_exception(
        self, chain: _Chain, line: Line, text: str, indent: int
    ) -> Iterator[Event]:
        flush = indent < chain.frame_indent or (indent == 0 and chain.outermost is None)
        if raised := exception_after_frames(text, flush=flush, source=indent > chain.frame_indent):
            yield from _conclude(chain, raised, line.place)
            return
        # Without a header the frames may be a mere stack, which the next flush line ends.
        stray = indent <= chain.frame_indent and not line.text.startswith(("│", "╰"))
        if not stray:
            yield CLAIMED
        chain.idle_lines += stray if chain.outermost else stray and not chain.fatal
        if chain.idle_lines > 2 and not chain.header:
            del self._chains[line.place.origin.label]


def _note_frame(chain: _Chain, frame: StackFrame, indent: int) -> None:
    chain.harmless |= chain.outermost is None and frame.function in _FINALIZERS
    chain.outermost = chain.outermost or frame
    chain.frame_indent, chain.idle_lines = indent, 0
    chain.in_build |= "_in_process.py" in frame.path or "build_meta.py" in frame.path
    chain.in_build |= "pip-install-" in frame.path or "pip-req-build" in frame.path
    chain.in_build |= (
        frame.path == "<string>" and indent > _DEEPEST_OWN_INDENT
    )  # an installer quotes it
    if frame.is_the_users:
        chain.users_frame = frame


def _conclude(chain: _Chain, raised: str, place: Place) -> Iterator[Event]:
    failed = failure(raised, _state_of_its_process(chain))
    failed = replace(
        failed, place=place, frame=str(chain.users_frame or "") or None, rank=chain.rank
    )
    if chain.outermost and failed.process is ProcessState.ESCAPED:
        failed = replace(failed, program=chain.outermost.path[-caps.NAME :])
    if chain.in_build and failed.kind in (Kind.EXCEPTION, Kind.IMPORT_ERROR):
        advice = _ISOLATED_BUILD if "No module named" in raised else failed.advice
        failed = replace(failed, kind=Kind.INSTALL_FAILED, advice=advice)
    if earlier := chain.root:
        root, other = (
            (failed, earlier) if _is_deeper(failed, earlier, chain.link) else (earlier, failed)
        )
        process = max(failed.process, earlier.process)
        root = replace(root, program=failed.program or earlier.program)
        failed = replace(
            root, process=process, frame=root.frame or other.frame, revises=earlier.place
        )
    chain.root, chain.reading, chain.idle_lines = failed, False, 0
    chain.link = _PASSED_ON if any(name in raised for name in _WRAPPERS) else None
    if raised.startswith(("SystemExit", "GeneratorExit")):
        return
    if chain.harmless:
        yield Warned(raised)
        yield replace(failed, role=Role.HINT, aside=True)
    else:
        yield failed


def _state_of_its_process(chain: _Chain) -> ProcessState:
    outermost = chain.outermost
    if chain.fatal:
        return ProcessState.DYING
    if outermost is None or not outermost.is_outermost:
        return ProcessState.CAUGHT
    # A script can catch an exception at its top level, and print the very same frames.
    return ProcessState.ESCAPED if outermost.is_the_users else ProcessState.DYING


def _is_deeper(later: Failed, earlier: Failed, link: str | None) -> bool:
    """The first exception of a chain is its origin, unless a later one says more."""
    if link == _PASSED_ON:
        return True
    if earlier.kind != Kind.EXCEPTION or earlier.advice:
        return earlier.role < later.role and earlier.kind == Kind.EXCEPTION
    handling = bool(link and link.startswith(DURING))
    if handling and _CONTROL_FLOW.match(earlier.text):
        return True
    if handling and later.kind in _OF_TEARDOWN:
        return False
    return later.kind not in (Kind.EXCEPTION, Kind.EXIT_CODE)
