"""AutoGPTQ, and the forks of GPTQ that announce each module in its words."""

import re
from collections.abc import Iterator

from jobwatch.model.quantization import Figures
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.format import KEEP_READING, Example
from jobwatch.parsers.formats.quantizers.quantizer import MODULE, LayerByLayer
from jobwatch.parsers.line import Line
from jobwatch.parsers.values import NUMBER

_COUNTER = r"(?P<number>\d{1,9})/(?P<total>\d{1,9})"
_RESULT = re.compile(rf"\b(?:(?P<timed>duration:|time)|avg loss:|error) (?P<value>{NUMBER})$")


class AutoGptq(LayerByLayer):
    name = "autogptq"
    tool = "AutoGPTQ"
    scheme = "gptq"
    reads = "each layer and module, with its loss and time where they are logged"
    checked_against = "real output"
    literals: tuple[str, ...] = (
        *("Start quantizing layer ", " in layer ", "duration: ", "avg loss: ", "Model packed."),
    )
    examples: tuple[Example, ...] = (
        Example(
            "INFO - Start quantizing layer 2/12\n"
            "2025-05-02 08:00:00 INFO [auto_gptq.modeling._base] Start quantizing layer 2/12\n"
            "INFO - Quantizing attn.c_attn in layer 2/12...\n"
            "2025-05-02 08:00:01 INFO [auto_gptq.modeling._base] Quantizing attn.c_attn in layer 2/12...\n"
            "2025-05-02 08:00:02 INFO [auto_gptq.quantization.gptq] duration: 0.75\n"
            "2025-05-02 08:00:02 INFO [auto_gptq.quantization.gptq] avg loss: 31.5\n"
            "INFO - Quantizing mlp.c_fc in layer 2/12...\n"
            "2025-05-02 08:00:04 INFO [auto_gptq.quantization.gptq] duration: 1.5\n"
            "2025-05-02 08:00:04 INFO [auto_gptq.quantization.gptq] avg loss: 4.25",
            {
                "training": None,
                "bars": [{"done": 2, "total": 12, "unit": "layer"}],
                "quantizations": [
                    {
                        "layers_total": 12,
                        "layers": [{"index": 1, "tensors": 2, "error": 31.5, "seconds": 2.25}],
                    }
                ],
            },
            also=("closing-lines",),
        ),
        Example(
            "INFO - Quantizing mlp.c_proj in layer 12/12...\n"
            "INFO:auto_gptq.modeling._utils:Packing model...\n"
            "INFO:auto_gptq.modeling._utils:transformer.h.0.attn.c_attn\n"
            "INFO:auto_gptq.modeling._utils:Model packed.",
            {"outcome": "succeeded", "quantizations": [{"layers": [{"index": 11}]}]},
        ),
        one_run(
            "Quantizing mlp.c_fc in layer 1/12...\ntime 0.50\nerror 812.25",
            layers=[{"index": 0, "error": 812.25, "seconds": 0.5}],
        ),
    )

    _announcement = re.compile(
        rf"(?:Start quantizing|Quantizing (?P<module>{MODULE}) in) layer {_COUNTER}"
    )
    _in_hand: tuple[int, str] | None = None
    _awaited: str | None = None
    """The writer whose next line may be a result that has no literal."""

    def parse(self, line: Line) -> Iterator[Event]:
        text, writer = line.text, line.place.origin.label
        awaited = writer == self._awaited
        if awaited:
            self._awaited = None
        if announced := self._announcement.search(text):
            yield from self._announce(line, announced)
        elif self._in_hand and (awaited or "duration: " in text or "avg loss: " in text):
            yield from self._result(line)
        if self.running and "Model packed." in text:
            self._in_hand = None
            yield from self.end(line)

    def _announce(self, line: Line, announced: re.Match[str]) -> Iterator[Event]:
        number, total = int(announced["number"]), int(announced["total"])
        yield from self.count(line, number, total)
        self._in_hand = None
        if announced["module"] and 0 < number <= total:
            self._in_hand = number - 1, announced["module"]
            yield self.module(*self._in_hand, Figures(), done=False)
            yield self._await(line)

    def _result(self, line: Line) -> Iterator[Event]:
        assert self._in_hand
        result = _RESULT.search(line.text)
        if result and result["timed"]:
            yield self.module(*self._in_hand, Figures(seconds=float(result["value"])))
            yield self._await(line)
        elif result:
            yield self.module(*self._in_hand, Figures(error=float(result["value"])))
            self._in_hand = None

    def _await(self, line: Line) -> Event:
        self._awaited = line.place.origin.label
        return KEEP_READING
