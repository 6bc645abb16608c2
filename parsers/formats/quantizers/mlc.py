"""MLC-LLM's convert_weight."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache

from jobwatch import lazy_re as re
from jobwatch.model.quantization import Figures, RunFacts, TensorQuantized
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.format import Example
from jobwatch.parsers.formats.quantizers.quantizer import GIB, Quantizer, last_part
from jobwatch.parsers.layer_names import locate
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import NUMBER

_PARAMETER = re.compile(
    r'uantized\] Parameter: "([^"]{1,200}+)", shape: [(\[]([\d, ]{0,60}+)[)\]], dtype: (\w{1,30})'
)
# One weight becomes several parameters.
_PARTS = frozenset({"q_weight", "q_scale", "q_zero", "qweight", "qzeros", "scales"})
_WIDTH = re.compile(r"(?:float|int)(\d{1,2})")
_SCHEME = re.compile(r"--quantization +\w{1,40}Quantize\(name='(\w{1,60})'")
_SECONDS = re.compile(rf": ({NUMBER}) sec")
_FIGURE = re.compile(rf"(Peak RAM|size after quantization|Bits per parameter): ({NUMBER})")

_LOG = """\
[2025-02-11 09:00:00] INFO auto_weight.py:71: Finding weights in: /data/Wren-1B
\x1b[1mWeight conversion with arguments:\x1b[0m
  \x1b[1m--quantization\x1b[0m    GroupQuantize(name='q3f16_1', kind='group-quant', group_size=40)
[2025-02-11 09:00:04] INFO huggingface_loader.py:167: [Quantized] Parameter: "\x1b[1mmodel.layers.1.mlp.down_proj.q_weight\x1b[0m", shape: (2048, 100), dtype: uint32
[2025-02-11 09:00:04] INFO huggingface_loader.py:167: [Quantized] Parameter: "\x1b[1mmodel.layers.1.mlp.down_proj.q_scale\x1b[0m", shape: (2048, 25), dtype: float16
[2025-02-11 09:00:05] INFO huggingface_loader.py:175: [Not quantized] Parameter: "\x1b[1mmodel.layers.0.input_layernorm.weight\x1b[0m", shape: (2048,), dtype: float16
"""
_CLOSING = """\
[2025-02-11 09:00:31] INFO stats.py:77: Time usage: HF loading: 11.500 sec; Pre-quantization mapping: 6.250 sec; Quantization: 2.250 sec
[2025-02-11 09:00:31] INFO stats.py:91: RAM usage: Peak RAM: 3.500 GB. Total bytes loaded from disk: 4.600 GB
[2025-02-11 09:00:31] INFO convert_weight.py:155: Parameter size after quantization: 0.500 GB
[2025-02-11 09:00:31] INFO convert_weight.py:161: Bits per parameter: 3.620
[2025-02-11 09:00:31] INFO convert_weight.py:166: Saved to directory: dist/Wren-1B-q3f16_1-MLC
"""


class Mlc(Quantizer):
    name = "mlc-llm"
    tool = "MLC-LLM"
    reads = "convert_weight: each parameter, the scheme, and the closing size, bits, RAM and time"
    checked_against = "real output"
    literals = (
        *("uantized] Parameter: ", "Finding weights in: ", "Weight conversion with arguments"),
        *("Quantize(name=", "HF loading: ", "Peak RAM: ", " after quantization: "),
        *("Bits per parameter", "Saved to directory: "),
    )
    mutes = ("Loading HF parameters from: ", "Unloading HF weight file: ")  # of each shard
    examples = (
        one_run(
            _LOG,
            model="Wren-1B",
            scheme="q3f16_1",
            layers_total=None,
            layers=[
                {"index": 0, "tensors": 1, "bytes_after": 4096},
                {"index": 1, "tensors": 1, "bytes_after": 921_600},
            ],
        ),
        Example(
            _LOG + _CLOSING,
            {
                "outcome": "succeeded",
                "quantizations": [
                    {
                        "layers_total": 2,
                        "bits_per_weight": 3.62,
                        "bytes_after": 2**29,
                        "seconds": 20,
                    }
                ],
            },
        ),
    )

    _ever_ran = False
    _reading_arguments = False
    _weight = ""
    _weight_bytes: float = 0

    def parse(self, line: Line) -> Iterable[Event]:
        parameter = _PARAMETER.search(line.text)
        if parameter is None:
            return self._about_the_run(line)
        event = self._parameter(*parameter.groups())
        return (event,) if self.running else (self.begin(), event)

    def begin(self, facts: RunFacts | None = None) -> Event:
        self._ever_ran, self._weight = True, ""
        return super().begin(facts)

    def _parameter(self, name: str, dimensions: str, dtype: str) -> Event:
        shape, size = _shape_and_bytes(dimensions, dtype)
        weight, _, part = name.rpartition(".")
        if part not in _PARTS:
            figures = Figures(shape, dtype, None, size)
        elif weight == self._weight and size and "weight" not in part:
            self._weight_bytes += size
            name, figures = weight, Figures(None, None, None, self._weight_bytes)
        else:
            self._weight, self._weight_bytes = weight, size or 0
            name, figures = weight, Figures(shape, dtype, None, size)
        layer, name = locate(name)
        return TensorQuantized(self.tool, layer, name, figures)

    def _about_the_run(self, line: Line) -> Iterator[Event]:
        text = line.text
        if "Finding weights in: " in text:
            yield self.begin(RunFacts(model=last_part(text.partition("weights in: ")[2])))
        elif "Weight conversion with arguments" in text:
            # Printed to a buffered stdout, so it may come even after the run's end.
            self._reading_arguments = True
            if not self._ever_ran:
                yield self.begin()
        elif self._reading_arguments and (scheme := _SCHEME.search(text)):
            self._reading_arguments = False
            yield self.describe(RunFacts(scheme=scheme[1]))
        elif not self.running:
            return
        elif "HF loading: " in text:
            yield self.describe(RunFacts(seconds=round(sum(map(float, _SECONDS.findall(text))), 3)))
        elif figure := _FIGURE.search(text):
            yield self.describe(_closing_figure(figure[1], float(figure[2])))
        elif "Saved to directory: " in text:
            yield from self.end(line)


@lru_cache(maxsize=256)
def _shape_and_bytes(dimensions: str, dtype: str) -> tuple[tuple[int, ...], int | None]:
    shape = tuple(map(int, dimensions.replace(",", " ").split()))
    width = _WIDTH.search(dtype)
    return shape, math.prod(shape) * int(width[1]) // 8 if width else None


def _closing_figure(name: str, value: float) -> RunFacts:
    """MLC's GB are powers of 1024."""
    if name == "Peak RAM":
        return RunFacts(peak_ram_bytes=value * GIB)
    if name == "Bits per parameter":
        return RunFacts(bits_per_weight=value)
    return RunFacts(bytes_after=round(value * GIB, 0))
