"""llama-imatrix and llama-perplexity, which write every chunk's result on one growing line."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.amounts import plausible
from jobwatch.model.bars import Progress
from jobwatch.model.endings import Finished
from jobwatch.model.metrics import Measured
from jobwatch.model.section import Event
from jobwatch.parsers.format import KEEP_READING, Example, Format
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import NUMBER

_BEGAN = re.compile(
    r"(?:(imatrix|kl_divergence): computing|calculating (perplexity)) over (\d{1,9}) chunks"
)
_ETA = re.compile(rf"seconds per pass - ETA (?:(\d{{1,6}}) hours )?({NUMBER}) minutes")
_CHUNK = re.compile(rf"\[(\d{{1,9}})\]({NUMBER}),")
_KL_ROW = re.compile(rf" *+(\d{{1,9}}) ++({NUMBER}) \S ++{NUMBER} ++{NUMBER} \S ")
_SAVED = re.compile(r"stored collected data after (\d{1,9}) chunks")
_ENDED = re.compile(rf"Final estimate: PPL (?:over [^=]{{1,40}}=\d{{1,9}} )?= ({NUMBER})")
_KL = "kl_divergence"
_CHUNK_LITERALS = (
    *(f"[1]{first}" for first in "0123456789-ni"),
    *(f"{last},[" for last in "0123456789nf"),
)

_LOG = """\
0.03.100.250 I compute_imatrix: computing over 40 chunks, n_ctx=512, batch_size=512, n_seq=1
0.09.100.250 I compute_imatrix: 120.00 seconds per pass - ETA 1 hours 20.00 minutes
[1]7.5000,[2]8.2500,
save_imatrix: entry '  blk.3.ffn_up_exps.weight' has partial data (87.50%)
[3]8.0000,[4]7.7500,"""


class Imatrix(Format):
    name = "llama-imatrix"
    reads = "llama-imatrix and llama-perplexity: chunks done, and the running perplexity"
    checked_against = "real output"
    literals = (
        *("compute_imatrix: computing", "kl_divergence: computing", "Same top p"),
        *("calculating perplexity over", "seconds per pass"),
        *("stored collected data", "Final estimate: PPL", *_CHUNK_LITERALS),
    )
    literals_decide = True  # the rows of a KL divergence hold none
    examples = (
        Example(
            _LOG,
            {
                "outcome": "unfinished",
                "bars": [{"label": "imatrix", "done": 4, "total": 40, "unit": "chunk"}],
                "metrics": {"perplexity": {"last": 7.75, "max": 8.25, "count": 4}},
            },
        ),
        Example(
            _LOG + "\nFinal estimate: PPL = 7.6250 +/- 0.09000",
            {
                "outcome": "succeeded",
                "bars": [{"done": 40}],
                "metrics": {"perplexity": {"last": 7.625}},
            },
            also=("llama-perplexity",),
        ),
        Example(
            "kl_divergence: computing over 8 chunks, n_ctx=512\n"
            "chunk    PPL    ln(PPL(Q)/PPL(base))    KL Divergence    Δp RMS    Same top p\n"
            "   1    7.5000 ±   1.2500   0.00100 ±  0.05000   0.25000 ±  0.02500\n"
            "   2    8.2500 ±   1.0000  -0.02000 ±  0.04000   0.12500 ±  0.01250",
            {"bars": [{"done": 2, "total": 8}], "results": []},
        ),
    )

    _label = ""
    _total = 0
    _seconds: float | None = None
    """The tool's one estimate for the whole job."""

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        if began := _BEGAN.search(text):
            self._label, self._total, self._seconds = began[1] or began[2], int(began[3]), None
            yield self._progress(0)
        if not self._total:
            return
        if eta := _ETA.search(text):
            self._seconds = plausible(int(eta[1] or 0) * 3600 + float(eta[2]) * 60)
        if any(each in text for each in _CHUNK_LITERALS) and (chunks := _CHUNK.findall(text)):
            yield from (Measured({"perplexity": float(value)}) for _, value in chunks)
            yield self._progress(int(chunks[-1][0]))
        elif row := self._label == _KL and _KL_ROW.match(text):
            yield from (Measured({"perplexity": float(row[2])}), self._progress(int(row[1])))
            yield KEEP_READING
        elif text.startswith("chunk "):  # the heading of those rows
            yield KEEP_READING
        elif saved := _SAVED.search(text):
            yield self._progress(int(saved[1]))
            if int(saved[1]) == self._total:  # the only closing line under --no-ppl
                yield Finished(text[: caps.TEXT])
        if ended := _ENDED.search(text):
            yield Measured({"perplexity": float(ended[1])})
            yield self._progress(self._total)
            yield Finished(text[ended.start() :][: caps.TEXT])
            self._total = 0

    def _progress(self, done: int) -> Progress:
        left = self._seconds and self._seconds * max(1 - done / self._total, 0)
        return Progress(self._label, done, self._total, "chunk", remaining=left)
