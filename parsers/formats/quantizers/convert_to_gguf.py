"""llama.cpp's convert_hf_to_gguf.py, and the convert.py that came before it."""

import math
from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model.bars import Progress
from jobwatch.model.quantization import Figures, RunFacts
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.format import CLAIMED, Example
from jobwatch.parsers.formats.quantizers.ggml_types import bits_of, shape_of
from jobwatch.parsers.formats.quantizers.quantizer import MODULE, Quantizer
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import to_bytes

_BEGAN = "hf-to-gguf:Loading model: "
_CONVERTED = re.compile(
    rf"(?<![\w.])(?P<name>{MODULE}), ++(?:n_dims = \d, (?:torch\.)?\w{{1,20}} --> (?P<plain>\w{{1,20}})"
    r"|torch\.(?P<source>\w{1,20}) --> (?P<dtype>\w{1,20}), shape = \{(?P<shape>[\d, ]{1,60})\})"
)
_WRITTEN = re.compile(
    rf"\[ {{0,6}}(?P<number>\d{{1,9}})/(?P<total>\d{{1,9}})\] Writing tensor (?P<name>{MODULE}) *+"
    r"\| size (?P<shape>[\d x]{1,60}+)\| type (?P<dtype>\w{1,20})(?: *+\| T\+ *+(?P<elapsed>\d{1,9}))?"
)
_FILE = re.compile(r": n_tensors = \d{1,9}, total_size = (\d{1,6}(?:\.\d)?[KMGT])")
_ENDED = re.compile(r"Model successfully exported to |^(?:INFO:convert:)?Wrote \S+\.(?:gguf|bin)$")
# AutoRound exports with its own copy of the converter, as the last step of its own run.
_AUTOROUND = re.compile(r"\.py L\d{1,6}: ")


class ConvertToGguf(Quantizer):
    name = "convert-to-gguf"
    tool = "convert_hf_to_gguf"
    reads = "llama.cpp's converters: each tensor's shape and type, and the file's size"
    checked_against = "source"
    literals_decide = True
    literals = (
        *(_BEGAN, ", shape = {", ", n_dims = ", "] Writing tensor ", ", total_size = "),
        *("Model successfully exported to ", "Wrote "),
    )
    examples = (
        one_run(
            "INFO:hf-to-gguf:Loading model: Wren-1B\n"
            "INFO:hf-to-gguf:token_embd.weight,       torch.bfloat16 --> Q8_0, shape = {1024, 32000}\n"
            "INFO:hf-to-gguf:blk.0.ffn_up.weight,     torch.bfloat16 --> Q8_0, shape = {1024, 4096}\n"
            "INFO:gguf.gguf_writer:wren.gguf: n_tensors = 12, total_size = 61.5M\n"
            "INFO:hf-to-gguf:Model successfully exported to wren.gguf",
            also=("closing-lines",),
            model="Wren-1B",
            scheme="Q8_0",
            bytes_after=61_500_000,
            layers_total=1,
            layers=[{"bytes_before": 8_388_608, "bytes_after": 4_456_448, "bits": 8.5}],
        ),
        one_run(
            "blk.4.attn_k.weight, n_dims = 2, torch.bfloat16 --> float16",
            layers=[{"index": 4, "tensors": 1, "bits": 16}],
        ),
        Example(
            "[21/21] Writing tensor blk.1.ffn_up.weight   | size   4096 x   1024  | type F16  | T+   7\n"
            "Wrote models/wren-f16.gguf",
            {
                "outcome": "succeeded",
                "bars": [{"done": 21, "total": 21}],
                "quantizations": [{"scheme": "F16", "layers_total": 2}],
            },
        ),
    )

    _scheme_known = False
    _file_bytes: float = 0

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        if " --> " in text and (row := _CONVERTED.search(text)):
            if _AUTOROUND.search(text):
                yield CLAIMED
            else:
                dtype = row["dtype"] or row["plain"]
                yield from self._tensor(row["name"], row["shape"], row["source"], dtype)
        elif "] Writing tensor " in text and (row := _WRITTEN.search(text)):
            yield from self._tensor(row["name"], row["shape"], None, row["dtype"])
            elapsed = int(row["elapsed"]) if row["elapsed"] else None
            yield Progress("Writing", int(row["number"]), int(row["total"]), "tensor", elapsed)
        elif _BEGAN in text:
            yield self.begin(RunFacts(model=text.partition(_BEGAN)[2]))
        elif not self.running:
            return
        elif file := _FILE.search(text):
            self._file_bytes += to_bytes(file[1]) or 0  # a split model has several
            yield self.describe(RunFacts(bytes_after=self._file_bytes))
        elif _ENDED.search(text):
            yield from self.end(line)

    def begin(self, facts: RunFacts | None = None) -> Event:
        self._scheme_known, self._file_bytes = False, 0
        return super().begin(facts)

    def _tensor(
        self, name: str, dimensions: str | None, source: str | None, dtype: str
    ) -> Iterator[Event]:
        yield from self.ensure_begun()
        shape = shape_of(dimensions) if dimensions else None
        figures = Figures(shape, dtype, _size(shape, source), _size(shape, dtype), bits_of(dtype))
        event = self.tensor(name, figures)
        # Norms and routers stay in 32 bits whatever was asked for.
        if not self._scheme_known and event.layer and figures.bits != 32:
            self._scheme_known = True
            yield self.describe(RunFacts(scheme=dtype))
        yield event


def _size(shape: tuple[int, ...] | None, dtype: str | None) -> int | None:
    bits = bits_of(dtype)
    return round(math.prod(shape) * bits / 8) if shape and bits else None
