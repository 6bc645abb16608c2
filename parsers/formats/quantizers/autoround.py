"""Intel's AutoRound. A block's loss line names no block: the bar's label does."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.bars import Progress
from jobwatch.model.quantization import Figures, LayerId, LayerQuantized, RunFacts
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.format import CLAIMED, Example
from jobwatch.parsers.formats.quantizers.quantizer import GIB, MODULE, Quantizer, last_part
from jobwatch.parsers.layer_names import layer_path, locate, text_layer
from jobwatch.parsers.line import Line
from jobwatch.parsers.tqdm_frames import Frame, frames
from jobwatch.parsers.values import NUMBER, to_float

_LABEL = re.compile(
    rf"Quantizing (?:(?P<name>{MODULE})"
    r"|\[(?P<first>\d{1,4})-(?P<last>\d{1,4})\]/(?P<total>\d{1,9}))$"
)
_LOSS = rf"(?:, ++loss iter 0: {NUMBER} -> iter \d{{1,9}}: (?P<loss>{NUMBER}))"
_BLOCK = re.compile(rf"quantized (?P<count>\d{{1,9}})/\d{{1,9}} layers in the block{_LOSS}?")
_LONE_MODULE = re.compile(rf"quantized (?P<name>{MODULE}){_LOSS}")
_COUNTER = re.compile(rf"\d: quantizing (\d{{1,9}})/(\d{{1,9}}), ({MODULE})")
_BEGAN = re.compile(r"\d: start to quantize (\S{1,400})$")
_TIME = re.compile(rf"quantization tuning time ({NUMBER})")
_PEAK_RAM = re.compile(rf"'peak_ram': ({NUMBER})GB")
_ENDED = re.compile(r"Summary: quantized \d{1,9}/\d{1,9} in the model")


class AutoRound(Quantizer):
    name = "autoround"
    tool = "AutoRound"
    reads = "each block's best loss and time, and the tuning time"
    checked_against = "real output"
    literals = (
        *("Quantizing ", " layers in the block", "loss iter 0: ", ": quantizing "),
        *(
            ": start to quantize ",
            "quantization tuning time ",
            "'peak_ram': ",
            "Summary: quantized ",
        ),
    )
    examples = (
        Example(
            "\x1b[38;20m2025-09-02 07:00:00 INFO llm.py L90: start to quantize /data/Wren-1B\x1b[0m\n"
            "\rQuantizing model.layers.0:   0%|          | 0/2 [00:01<?, ?it/s]"
            "\x1b[38;20m2025-09-02 07:00:31 INFO base.py L70: quantized 6/7 layers in the block, loss iter 0: 0.000500 -> iter 150: 0.000125\x1b[0m\n"
            "\rQuantizing model.layers.0:  50%|█████     | 1/2 [00:31<00:31, 31.00s/it]"
            "\rQuantizing model.layers.1:  50%|█████     | 1/2 [00:31<00:31, 31.00s/it]"
            "2025-09-02 07:01:05 INFO base.py L70: quantized 7/7 layers in the block, loss iter 0: 4.000e-03 -> iter 99: 2.500e-03\n"
            "2025-09-02 07:01:05 INFO device.py L50: 'peak_ram': 3.5GB, 'peak_vram': 2.1GB\n"
            "\rQuantizing done: 100%|██████████| 2/2 [01:05<00:00, 32.50s/it]\n"
            "2025-09-02 07:01:09 INFO base.py L80: quantized lm_head,  loss iter 0: 9.000000 -> iter 3: 8.000000\n"
            "2025-09-02 07:01:10 INFO base.py L85: quantization tuning time 69.5\n"
            "2025-09-02 07:01:10 INFO base.py L88: Summary: quantized 14/15 in the model",
            {
                "outcome": "succeeded",
                "training": None,
                "quantizations": [
                    {
                        "model": "Wren-1B",
                        "seconds": 69.5,
                        "layers_total": 2,
                        "layers": [
                            {"tensors": 6, "error": 0.000125, "seconds": 30},
                            {"tensors": 7, "error": 0.0025, "seconds": 34},
                        ],
                    }
                ],
            },
            also=("tqdm",),
        ),
        one_run(
            "Quantizing [3-4]/8:  25%|██▌       | 1/4 [00:40<02:00, 40.00s/it]",
            also=("tqdm",),
            layers_total=8,
            layers=[{"index": 2}, {"index": 3}],
        ),
        one_run(
            "2024-06-02 07:00:00 INFO autoround.py L60: quantizing 3/12, transformer.h.2\n"
            "2024-06-02 07:00:20 INFO autoround.py L55: quantized 4/4 layers in the block, loss iter 0: 0.750000 -> iter 180: 0.500000",
            layers_total=12,
            layers=[{"index": 2, "tensors": 4, "error": 0.5}],
        ),
    )

    _label = ""
    _layer: LayerId | None = None
    _since: float | None = None
    """The bar's clock when its label first named that layer."""
    _furthest: float = 0

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        if "Quantizing " in text:
            for frame in frames(text):
                if (label := _LABEL.search(frame.label)) and self._is_its_own(label, frame):
                    yield from (
                        self._relabelled(label, frame) if label[0] != self._label else [CLAIMED]
                    )
        if began := _BEGAN.search(text):
            yield self.begin(RunFacts(model=last_part(began[1])))
        elif counter := _COUNTER.search(text):
            number, total = int(counter[1]), int(counter[2])
            yield from self._enter(locate(counter[3])[0], number - 1, total, counter[3])
            yield Progress(self.tool, number, total, "layer")
        elif self.running:
            yield from self._result(line)

    def begin(self, facts: RunFacts | None = None) -> Event:
        self._layer, self._since, self._furthest = None, None, 0
        return super().begin(facts)

    def _is_its_own(self, label: re.Match[str], frame: Frame) -> bool:
        """Scripts label their bars in the same way, but add figures, or name no layer."""
        return self.running or not (
            frame.postfix or (label["name"] and not locate(label["name"])[0])
        )

    def _relabelled(self, label: re.Match[str], frame: Frame) -> Iterator[Event]:
        self._label = label[0]
        if self.running and self._layer and self._since is not None and frame.elapsed is not None:
            seconds = frame.elapsed - self._since
            if seconds >= 0:
                yield LayerQuantized(self.tool, self._layer, Figures(seconds=seconds))
        self._since = None
        if label["first"]:
            for number in range(int(label["first"]), min(int(label["last"]), caps.LAYERS) + 1):
                yield from self._enter(text_layer(number - 1), frame.done, int(label["total"]))
            return
        layer, module = locate(label["name"])
        if layer and not module:
            yield from self._enter(layer, frame.done, int(frame.total or 0), label["name"])
            self._since = frame.elapsed
        elif layer:  # without tuning, the bar runs over the modules
            yield from self.ensure_begun()
            yield self.tensor(label["name"], Figures(), done=False)

    def _enter(
        self, layer: LayerId | None, done: float, total: int, name: str = ""
    ) -> Iterator[Event]:
        if layer is None:
            return
        if not self.running or (done == 0 and self._furthest > 1):
            yield self.begin()
        self._layer, self._furthest = layer, done
        yield self.describe(RunFacts(layers_total=total))
        yield LayerQuantized(self.tool, layer, done=False, path=layer_path(name))

    def _result(self, line: Line) -> Iterator[Event]:
        text = line.text
        if self._layer and (block := _BLOCK.search(text)):
            figures = Figures(error=to_float(block["loss"]))
            yield LayerQuantized(self.tool, self._layer, figures, tensor_count=int(block["count"]))
        elif module := _LONE_MODULE.search(text):
            yield self.tensor(module["name"], Figures(error=float(module["loss"])))
        elif time := _TIME.search(text):
            yield self.describe(RunFacts(seconds=float(time[1])))
        elif ram := _PEAK_RAM.search(text):
            yield self.describe(RunFacts(peak_ram_bytes=float(ram[1]) * GIB))
        elif _ENDED.search(text):
            yield from self.end(line)
