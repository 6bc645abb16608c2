"""ExLlamaV3's convert.py, which reports each linear and then its block under one prefix."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.endings import Failed
from jobwatch.model.kinds import Kind
from jobwatch.model.quantization import Figures, LayerQuantized, RunFacts
from jobwatch.model.section import Event
from jobwatch.parsers.format import KEEP_READING, Example
from jobwatch.parsers.formats.quantizers.quantizer import MODULE, Quantizer, last_part
from jobwatch.parsers.layer_names import locate
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import NUMBER, to_float

_BEGINNINGS = ("-- Creating new job", "-- Resuming existing job")
_MODULE = re.compile(rf"-- (Loading unquantized module|Quantized|Unquantized): ({MODULE})")
_BITS = re.compile(rf"bpw: *+({NUMBER})")
_ERROR = re.compile(rf"(?:proxy_err|rmse|rfn) {{0,8}}: *+({NUMBER})")
_SECONDS = re.compile(rf"\[ {{0,4}}({NUMBER}) s\]")
_SETTING = re.compile(
    rf"Input directory: (?P<input>.+)|Target bitrate: (?P<target>{NUMBER})"
    rf"|-- Final bitrate \(excluding head\): (?P<final>{NUMBER})"
)
_OUTLINES = ("-- Created model instance:", "-- Created MTP model instance:")
# The outline folds what repeats, be it one module or a group of them.
_PART = re.compile(r"( {1,80}+)- (?:\[(\d{1,4})x\] ?|)(\w*+)")
_FATAL = ("!! Quantization worker failed", "!! Error: ")
_HASH = re.compile(r"/snapshots/[0-9a-f]{40}/?$")

_LOG = """\
 -- Creating new job
    Input directory: /data/Wren-1B
    Target bitrate: 3.0 (decoder), 6 (head)
 -- Final bitrate (excluding head): 3.02
 -- Loading unquantized module: model.layers.0
 -- Captured: model.layers.0
 -- Unquantized: model.layers.0.mlp.gate        bpw: 16.00
 -- Quantized: model.layers.0.mlp.up_proj       bpw:  3.00  proxy_err: 0.025000  o.  g_sc: 0.750000  [1.50 s]
 -- Quantized: model.layers.0.mlp.down_proj     bpw:  3.00  proxy_err: (zero)    .f  g_sc: 1.000000
 -- Quantized: model.layers.0                   bpw:  3.03  rfn: 0.012500  cos: 0.000100  sqnr: 38.000000  [9.25 s]  rss: 2.00 GB
 -- Estimated remaining time: 1 hour, 2 minutes (avg over last 1 blocks)
 -- Loading unquantized module: model.layers.1
 -- Quantized: model.layers.1.mlp.up_proj       bpw:  3.00  rmse     : 0.500000  o.  g_sc: 0.750000
 -- Quantized: model.layers.1                   no_weights        rfn: N/A       cos: 0.000100  sqnr: 38.000000  [4.00 s]
"""


class ExLlamaV3(Quantizer):
    name = "exllamav3"
    tool = "ExLlamaV3"
    scheme = "exl3"
    reads = "convert.py: the bits, error and time of each linear and each block"
    checked_against = "real output"
    literals = (
        *(*_BEGINNINGS, "-- Loading unquantized module: ", "-- Quantized: ", "-- Unquantized: "),
        *("Input directory: ", "Target bitrate: ", "-- Final bitrate", "-- All done", *_FATAL),
        *_OUTLINES,
    )
    examples = (
        Example(
            _LOG + " -- All done",
            {
                "outcome": "succeeded",
                "quantizations": [
                    {
                        "model": "Wren-1B",
                        "scheme": "exl3 3.0 bpw",
                        "bits_per_weight": 3.02,
                        "layers_total": 2,
                        "layers": [
                            {"tensors": 3, "bits": 3.03, "error": 0.0125, "seconds": 9.25},
                            {"tensors": 1, "error": 0.5, "seconds": 4},
                        ],
                    }
                ],
            },
            also=("closing-lines",),
        ),
        Example(
            _LOG + " !! Quantization worker failed, aborting job",
            {"outcome": "failed", "quantizations": [{"layers_total": None}]},
        ),
    )

    _blocks = 0
    _repeats: tuple[tuple[int, int], ...] = ()
    """While the outline is read: each open part's indent, and how often it occurs."""

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        repeats, self._repeats = self._repeats, ()
        if repeats and (part := _PART.fullmatch(text)):
            yield from self._count_blocks(part, repeats)
        elif module := _MODULE.search(text):
            yield from self.ensure_begun()
            yield self._module(module[2], text[module.end() :], done="Loading" not in module[1])
        elif text.endswith(_BEGINNINGS):
            self._blocks = 0
            yield self.begin()
        elif not self.running:
            return
        elif setting := _SETTING.search(text):
            yield self.describe(_setting(setting))
        elif text.endswith(_OUTLINES):
            self._repeats = ((0, 1),)
            yield KEEP_READING
        elif text.endswith("-- All done"):
            yield from self.end(line)
        elif text.lstrip().startswith(_FATAL):
            self.running = False
            yield Failed(Kind.EXCEPTION, text.strip()[: caps.TEXT])

    def _count_blocks(
        self, part: re.Match[str], repeats: tuple[tuple[int, int], ...]
    ) -> Iterator[Event]:
        indent = len(part[1])
        around = [each for each in repeats if each[0] < indent]
        times = min(around[-1][1] * int(part[2] or 1), caps.LAYERS)
        self._repeats = (*around, (indent, times))
        # Where a paste has lost the indents, nothing lies within the model, and none is counted.
        if len(around) > 1 and part[3] in ("TransformerBlock", "ParallelDecoderBlock"):
            self._blocks += times
            yield self.describe(RunFacts(layers_total=self._blocks))
        yield KEEP_READING

    def _module(self, key: str, rest: str, *, done: bool) -> Event:
        bits, error, seconds = (
            to_float(found[1]) if (found := pattern.search(rest)) else None
            for pattern in (_BITS, _ERROR, _SECONDS)
        )
        figures = Figures(bits=bits, error=error, seconds=seconds)
        layer, name = locate(key)
        if layer and not name:
            return LayerQuantized(self.tool, layer, figures, done)
        return self.tensor(key, figures, done=done)


def _setting(setting: re.Match[str]) -> RunFacts:
    if setting["input"]:
        return RunFacts(model=last_part(_HASH.sub("", setting["input"])))
    if setting["target"]:
        return RunFacts(scheme=f"exl3 {setting['target']} bpw")
    return RunFacts(bits_per_weight=float(setting["final"]))
