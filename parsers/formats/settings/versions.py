"""The versions that a job ran on, as installers list them and scripts announce them."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model.section import Event
from jobwatch.model.settings import VersionsStated
from jobwatch.parsers.examples import sets
from jobwatch.parsers.format import CLAIMED, KEEP_READING, Example, Format
from jobwatch.parsers.line import Line
from jobwatch.repeats import repeated_nearby

_NUMBER = r"\d{1,9}+\.\d(?:[\w.+!-]{0,60}\w)?"
_DOTTED = re.compile(r"\.\d")
_PACKAGE = r"[A-Za-z0-9][\w.-]{0,80}"
_INSTALLED = "Successfully installed "
_PINNED = re.compile(rf"(?:\+ )?({_PACKAGE}+)==(\d[\w.+!]{{0,60}})(?: \(from .*\))?")
_SATISFIED = re.compile(rf"Requirement already satisfied: ({_PACKAGE}).* \((\d[\w.+!]{{0,60}})\)")
_LIST = re.compile(r"Package +Version(?: .*)?|# Name +Version +Build.*")
_LISTED = re.compile(rf"({_PACKAGE}+) ++(\d[\w.+!]{{0,60}})(?: +\S+){{0,2}}|-+(?: -+)+")
_KNOWN = (
    "python|pytorch|torch|torchvision|cuda|cudnn|nccl|rocm|driver|transformers|datasets|accelerate"
    "|peft|trl|deepspeed|vllm|tensorflow|jax|numpy|triton|ultralytics|lightning|flash.attn"
)
_ANNOUNCED = re.compile(
    rf"""(?<![\w./-])
      (?: (?P<named>(?:torch\ (?=cuda|hip))?[a-z][\w-]{{1,40}}+)(?:\ API\ server|\ info:|`)?[\ _.]_{{0,2}}version_{{0,2}}(?:\ \(GPU\?\))?
        | (?P<known>{_KNOWN}) )
      ["']?(?:\ *+[:=]\ *+|\ \.{{3,80}}+\ |[\ -])["']?v?(?P<number>{_NUMBER})(?![\w/%]|\ ?[GM]i?B)""",
    re.VERBOSE | re.IGNORECASE,
)
# These speak of a version that is not the one in use. Searched for in lower case.
_ANOTHER = re.compile(
    r"requir|recommend|upgrad|deprecat|remov|support|compatib|since|\bnew|latest|minimum|[<>]=|"
    r"install|download|collecting|error|warn|\bnot\b|expect|will|cached|found existing|built|pkgs/"
)
_NO_PACKAGE = frozenset(
    ("the", "with", "using", "in", "of", "to", "a", "model", "file", "current", "checkpoint")
)
_LLAMA_CPP = re.compile(r"\bbuild(?::| =) (\d{1,6} \([0-9a-f]{7,12}\))")
_JOINTS = re.compile(r"[-_. ]+")
_ALIASES = {"pytorch": "torch"}
_LONGEST_LINE = 200


class Versions(Format):
    name = "versions"
    reads = "versions: pip's and uv's installs, `pip freeze`, `pip list`, `PyTorch version: 2.5.1`"
    checked_against = "real output"
    literals = (
        *(_INSTALLED, "already satisfied: ", *(f"=={digit}" for digit in range(10))),
        *("ersion", "build: ", "build = ", "Python 3.", "Python-3.", "ython: 3."),
        *(
            "orch: ",
            "orch 1.",
            "orch 2.",
            "orch=",
            "ransformers: ",
            "ransformers 4.",
            "ransformers 5.",
            "ccelerate 0.",
            "ccelerate 1.",
            "CUDA: 1",
        ),
    )
    literals_decide = True
    claims = False
    examples = (
        sets(
            "Successfully installed Typing_Extensions-4.9.0 flash-attn-2.5.0+cu121",
            {"typing-extensions": "4.9.0", "flash-attn": "2.5.0+cu121"},
            also=("pip",),
        ),
        sets(
            " - numpy==1.26.4\n + numpy==2.1.0\nrich==13.7.0", {"numpy": "2.1.0", "rich": "13.7.0"}
        ),
        sets(
            "Package Version\n------- -------\nnumpy   2.1.0\nnothing more\nrich 13.7.0",
            {"numpy": "2.1.0"},
        ),
        Example(
            "Package Version\n------- -------\nbleu    0.3",
            {"settings": {"bleu": "0.3"}, "results": []},
        ),
        sets(
            "Using PyTorch version: 2.5.1+cu121, CUDA: 12.1\nPython 3.11.9",
            {"torch": "2.5.1+cu121", "cuda": "12.1", "python": "3.11.9"},
        ),
        *(
            Example(line, {"settings": {}})
            for line in (
                "wandb: wandb version 0.18.0 is available!  To upgrade, please run:",
                "This needs care: it requires torch version 2.1",
            )
        ),
    )

    _listing: str | None = None
    """The writer of a table of packages."""

    def parse(self, line: Line) -> Iterator[Event]:
        text, writer = line.message.strip(), line.place.origin.label
        listed = _LISTED.fullmatch(text) if self._listing == writer else None
        if listed or _LIST.fullmatch(text):
            self._listing = writer
            yield from (KEEP_READING, CLAIMED)  # `bleu 0.3` is no result here
        elif self._listing == writer:
            self._listing = None
        pairs = [(listed[1], listed[2])] if listed and listed[1] else _versions_in(text)
        if pairs:
            yield VersionsStated({_canonical(name): version for name, version in pairs})


@repeated_nearby
def _versions_in(text: str) -> list[tuple[str, str]]:
    if text.startswith(_INSTALLED):
        split = (word.rpartition("-") for word in text.removeprefix(_INSTALLED).split())
        return [(name, version) for name, _, version in split if name and version[:1].isdigit()]
    if one := _PINNED.fullmatch(text) or _SATISFIED.fullmatch(text):
        return [(one[1], one[2])]
    lower = text.lower()
    if len(text) > _LONGEST_LINE or ("version" not in lower and len(text.split()) > 12):
        return []
    if "build" in text and (build := _LLAMA_CPP.search(text)):
        return [("llama-cpp", build[1])]
    if not _DOTTED.search(text) or _ANOTHER.search(lower):
        return []
    pairs = [(each["named"] or each["known"], each["number"]) for each in _ANNOUNCED.finditer(text)]
    return [pair for pair in pairs if pair[0].lower() not in _NO_PACKAGE]


def _canonical(name: str) -> str:
    """As PEP 503 spells it, so that pip's and uv's lists compare."""
    name = (name if name.isalnum() else _JOINTS.sub("-", name)).lower()
    return _ALIASES.get(name, name)
