"""optimum's GPTQ quantizer, which is what Transformers runs for a GPTQConfig."""

import re
from collections.abc import Iterator

from jobwatch.model.quantization import RunFacts
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.format import Example
from jobwatch.parsers.formats.quantizers.autogptq import AutoGptq
from jobwatch.parsers.formats.quantizers.quantizer import MODULE
from jobwatch.parsers.line import Line
from jobwatch.parsers.tqdm_frames import frames

_PACKED = "Model packed."
_BLOCKS = re.compile(rf"Quantizing {MODULE} blocks$")


class Optimum(AutoGptq):
    """It words AutoGPTQ's lines a little differently, and draws a bar."""

    name = "optimum"
    tool = "optimum"
    helpers = ("AutoGPTQ", "GPTQModel")
    reads = "its bar over the blocks, and each module where INFO is logged"
    checked_against = "real output"
    literals = (
        *(" blocks :", "Start quantizing block ", " in block "),
        *("duration: ", "avg loss: ", _PACKED),
    )
    examples = (
        one_run(
            "\rQuantizing transformer.h blocks :   0%|          | 0/4 [00:00<?, ?it/s]\n"
            "\rQuantizing layers inside the block:  50%|█████     | 2/4 [00:05<00:05,  2.50s/it]\x1b[A"
            "\rQuantizing transformer.h blocks :  25%|██▌       | 1/4 [00:12<00:36, 12.00s/it]",
            also=("tqdm",),
            layers_total=4,
            layers=[{"index": 0, "seconds": 12}, {"index": 1, "seconds": None}],
        ),
        Example(
            "INFO:optimum.gptq.quantizer:Start quantizing block transformer.h 4/4\n"
            "INFO:optimum.gptq.quantizer:Quantizing mlp.c_fc in block 4/4...\n"
            "INFO:auto_gptq.quantization.gptq:duration: 2.5\n"
            "INFO:auto_gptq.quantization.gptq:avg loss: 0.125\n"
            "INFO:optimum.gptq.quantizer:Packing model...\n"
            "INFO:optimum.gptq.quantizer:Model packed.",
            {
                "outcome": "succeeded",
                "quantizations": [{"layers": [{"index": 3, "error": 0.125, "seconds": 2.5}]}],
            },
            also=("closing-lines",),
        ),
    )

    _announcement = re.compile(
        rf"(?:Start quantizing block {MODULE}|Quantizing (?P<module>{MODULE}) in block)"
        r" (?P<number>\d{1,9})/(?P<total>\d{1,9})"
    )
    _has_bar = False
    _names_modules = False
    _packing = False

    def parse(self, line: Line) -> Iterator[Event]:
        if " blocks :" in line.text:
            for frame in frames(line.text):
                if _BLOCKS.search(frame.label):
                    self._has_bar = True
                    yield from self.follow_bar(line, frame, timed=not self._names_modules)
        if self._packing and _PACKED in line.text:
            yield from self.end(line)
        yield from super().parse(line)

    def end(self, line: Line, facts: RunFacts | None = None) -> Iterator[Event]:
        """Packing follows the bar. Where INFO is logged, its end will be told."""
        self._packing = self._names_modules and _PACKED not in line.text
        if self._packing:
            yield self.close(facts)
        else:
            yield from super().end(line, facts)

    def count(self, line: Line, number: int, total: int) -> Iterator[Event]:
        self._names_modules = True
        if not self._has_bar:
            yield from super().count(line, number, total)
        elif 0 < number <= total:
            yield from self.reach(line, number - 1, total)
