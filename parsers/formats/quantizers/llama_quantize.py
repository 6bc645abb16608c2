"""llama.cpp's llama-quantize, from the days before GGUF to the present."""

import math
from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.bars import Progress
from jobwatch.model.endings import Failed
from jobwatch.model.kinds import Kind
from jobwatch.model.quantization import Figures, RunFacts
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.format import CLAIMED, KEEP_READING, Example
from jobwatch.parsers.formats.quantizers.ggml_types import bits_of, shape_of
from jobwatch.parsers.formats.quantizers.quantizer import MIB, Quantizer, last_part
from jobwatch.parsers.line import Line

_AMOUNT = r"(\d{1,12}(?:\.\d{1,6})?)"
_BEGAN = re.compile(
    r": (?:quantizing|calculating quantization size for) '([^']{1,400}+)' (?:to '[^']{1,400}+' )?as (\w{1,40})"
)
_BLOCK_COUNT = re.compile(r"\.block_count +u32 += (\d{1,9})")
# A row is written in three pieces, and warnings may come between them.
_ROW = re.compile(
    r"(?:\[ {0,6}(?P<number>\d{1,9})/ {0,6}(?P<total>\d{1,9})\] {1,80}+)?"
    r"(?<![\w./])(?P<name>[\w./]{1,200}+) {1,80}+- {1,40}+\[?(?P<shape>[\d ,x]{1,60}?)\]?,"
    r" type = {1,8}+(?P<dtype>\w{1,20})"
)
_TARGET = re.compile(r"(?:converting|quantizing) to (\w{1,20}) \.\.")
_SIZES = re.compile(rf"size = +{_AMOUNT} Mi?B(?: -> +{_AMOUNT} Mi?B(?: \((\w{{1,20}})\))?)?")
_TOTAL = re.compile(
    rf"_quantize\w{{0,12}}: (model|quant) size += +{_AMOUNT} Mi?B(?: \({_AMOUNT} BPW)?"
)
_ENDED = re.compile(rf"quantize time = +{_AMOUNT} ms")
_FAILED = re.compile(r"\b(?:llama_model_quantize|llama_quantize|main): failed to quantize")

_OPENING = """\
llama_quantize: quantizing 'out/wren-f16.gguf' to 'out/wren-q5.gguf' as Q5_K_M using 8 threads
llama_model_loader: - kv   7:                           wren.block_count u32              = 6
"""


def _one_tensor(log: str, before: float | None, after: float | None, bits: float | None) -> Example:
    sizes = {"bytes_before": before and before * MIB, "bytes_after": after and after * MIB}
    return one_run(log, layers=[{"index": 2, "tensors": 1, "bits": bits} | sizes])


class LlamaQuantize(Quantizer):
    name = "llama-quantize"
    tool = "llama-quantize"
    reads = "llama.cpp's quantizer, old and new: each tensor's type and size, and the totals"
    checked_against = "real output"
    literals = (
        "    1],\n",
        "    1], \n",
        *(
            ", type =",
            "converting to ",
            "quantizing to ",
            "B ->",
            ": quantizing '",
            "quantization size for '",
            ".block_count",
            "quantize time =",
        ),
        *("llama_model_quantize", ": failed to quantize"),
    )
    mutes = ("llama_model_loader: - tensor ",)  # early versions list a model as they load it
    examples = (
        Example(
            _OPENING
            + "[  56/  57] blk.5.ffn_norm.weight    - [  2048,      1,      1,      1], type =    f32, size =    0.008 MiB\n"
            "[  57/  57] blk.5.ffn_up.weight      - [  2048,   8192,      1,      1], type =   bf16, converting to q5_K .. size =    32.00 MiB ->    11.00 MiB\n"
            "llama_model_quantize_impl: model size  =   700.00 MiB (16.00 BPW)\n"
            "llama_model_quantize_impl: quant size  =   250.00 MiB (5.71 BPW)\n"
            "llama_quantize: quantize time =  4500.00 ms\n"
            "llama_quantize:    total time =  4500.00 ms",
            {
                "outcome": "succeeded",
                "bars": [{"done": 57, "total": 57, "unit": "tensor"}],
                "quantizations": [
                    {
                        "model": "wren-f16.gguf",
                        "scheme": "Q5_K_M",
                        "bits_per_weight": 5.71,
                        "bytes_after": 250 * MIB,
                        "seconds": 4.5,
                        "layers_total": 6,
                        "layers": [{"index": 5, "tensors": 2, "bits": 5.5032}],
                    }
                ],
            },
        ),
        one_run(
            "main: calculating quantization size for 'wren.gguf' as IQ4_XS",
            model="wren.gguf",
            scheme="IQ4_XS",
        ),
        _one_tensor(
            "[  20/  57]      blk.2.attn_q.weight - [ 2048,  2048,     1,     1], type =    f16, quantizing to q8_0 .. size =     8.00 MB ->     4.25 MB | hist: 0.000 0.027",
            *(8, 4.25, 8.5),
        ),
        _one_tensor(
            "[  20/  57]  layers.2.attention.wq.weight -     2048 x  2048, type =    f16, quantizing .. size =     8.00 MB ->     2.50 MB | hist:",
            *(8, 2.5, 5),
        ),
        _one_tensor(
            "[  20/  57] blk.2.attn_q.weight      - [  2048,   2048,      1,      1], type =    f16, size =     8.00 MiB ->     2.25 MiB (q4_K)",
            *(8, 2.25, 4.5),
        ),
        _one_tensor(
            "[  20/  57] blk.2.attn_q.weight      - [  2048,   2048,      1,      1], type =    f16, converting to q4_K .. ",
            *(None, None, 4.5),
        ),
        _one_tensor(
            "[  20/  57]      blk.2.attn_q.weight - [  640,  2048,     1,     1], type =    f16, \n\n"
            "llama_tensor_get_type : tensor cols 640 x 2048 are not divisible by 256, required for q6_K - using fallback quantization q8_0\n"
            "====== llama_model_quantize_impl: did not find weights for blk.2.attn_q.weight\n"
            "converting to q8_0 .. size =     2.50 MiB ->     1.25 MiB",
            *(2.5, 1.25, 8.5),
        ),
        Example(
            _OPENING
            + "llama_model_quantize: failed to quantize: Missing importance matrix for tensor blk.0.attn_k.weight in a very low-bit quantization\n"
            "llama_quantize: failed to quantize model from 'out/wren-f16.gguf'",
            {"outcome": "failed", "cause": {"kind": "exception", "line": 3}},
        ),
    )

    _number = 0
    _row: tuple[str, tuple[int, ...], str] | None = None
    """The name, shape and source type of a row that still lacks its sizes."""
    _target: str | None = None
    _awaiting_time = False
    _wrapped = ""
    """The first half of a row that a console of 80 columns broke in two."""

    def parse(self, line: Line) -> Iterator[Event]:
        text, self._wrapped = self._wrapped + line.text, ""
        if text.endswith("],") and _ROW.search(f"{text} type = f16"):
            self._wrapped = f"{line.text} "
            yield from (CLAIMED, KEEP_READING)
        elif ", type = " in text and (row := _ROW.search(text)):
            yield from self._begin_row(row)
            text = text[row.end() :]
            yield from self._continue_row(text, whole=True)
        elif self._row:
            yield from self._continue_row(text, whole=False)
        if "quantiz" in text or ".block_count" in text:
            yield from self._about_the_run(line, text)

    def begin(self, facts: RunFacts | None = None) -> Event:
        self._number, self._row, self._awaiting_time = 0, None, False
        return super().begin(facts)

    def _begin_row(self, row: re.Match[str]) -> Iterator[Event]:
        number = int(row["number"] or 0)
        if not self.running or (number == 1 and self._number > 1):
            yield self.begin()
        self._number, self._target = number, None
        self._row = row["name"], shape_of(row["shape"]), row["dtype"]
        if number:
            yield Progress(self.tool, number, int(row["total"]), "tensor")

    def _continue_row(self, text: str, *, whole: bool) -> Iterator[Event]:
        assert self._row
        name, shape, source = self._row
        if target := _TARGET.search(text):
            self._target = target[1]
        sizes = _SIZES.search(text)
        if sizes and (whole or sizes[2]):
            self._row = None
            before, after = (round(float(size) * MIB) for size in (sizes[1], sizes[2] or sizes[1]))
            dtype = (sizes[3] or self._target) if sizes[2] else source
            bits = bits_of(dtype) or round(8 * after / (math.prod(shape) or 1), 2)
            yield self.tensor(name, Figures(shape, dtype, before, after, bits))
        elif whole or target:
            figures = Figures(shape, self._target, bits=bits_of(self._target))
            yield self.tensor(name, figures, done=False)

    def _about_the_run(self, line: Line, text: str) -> Iterator[Event]:
        if began := _BEGAN.search(text):
            yield self.begin(RunFacts(model=last_part(began[1]), scheme=began[2]))
        elif failed := _FAILED.search(text):
            self.running = False
            yield Failed(Kind.EXCEPTION, text[failed.start() :][: caps.TEXT])
        elif (ended := _ENDED.search(text)) and (self.running or self._awaiting_time):
            self._awaiting_time = False
            yield from self.end(line, RunFacts(seconds=float(ended[1]) / 1000))
        elif not self.running:
            return  # every program that loads a GGUF file prints its block count
        elif not self._number and (blocks := _BLOCK_COUNT.search(text)):
            yield self.describe(RunFacts(layers_total=int(blocks[1])))
        elif "llama_model_quantize" in text and (total := _TOTAL.search(text)):
            size = round(float(total[2]) * MIB)
            if total[1] == "model":
                yield self.describe(RunFacts(bytes_before=size))
                return
            # The time follows on stdout, which a log may lack.
            self._awaiting_time = True
            bits = float(total[3]) if total[3] else None
            yield from self.end(line, RunFacts(bytes_after=size, bits_per_weight=bits))
