"""QuaRot and SpinQuant, which name a layer's modules on one growing line."""

import re
from collections.abc import Iterator

from jobwatch.model.quantization import Figures
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.formats.quantizers.quantizer import LayerByLayer
from jobwatch.parsers.line import Line
from jobwatch.parsers.tqdm_frames import frames

_LAYER = re.compile(
    r"\bLayer (\d{1,9}):( self_attn\.[\w.]{1,200}+(?: ++(?:[a-z]\w{0,60}+\.[\w.]{1,200}+|fc\d))*+)"
)
_WRAPPERS = re.compile(r"\.(?:module|linear)\b")
_BAR = " Quant.) Layers"


class QuaRot(LayerByLayer):
    name = "quarot"
    tool = "QuaRot"
    reads = "QuaRot, SpinQuant and their forks: each layer's modules, or the bar over the layers"
    checked_against = "source"
    literals = (": self_attn.", "-GPTQ Quantization Done-", _BAR)
    examples = (
        one_run(
            "-----GPTQ Quantization-----\n\n"
            "Layer 0: self_attn.k_proj.module  self_attn.v_proj.module  mlp.down_proj.module  \n"
            "Layer 1: self_attn.k_proj.module  -----GPTQ Quantization Done-----",
            layers_total=2,
            layers=[{"tensors": 3}, {"tensors": 1}],
        ),
        one_run(
            "(RtN Quant.) Layers:  25%|██▌       | 1/4 [00:02<00:06,  2.00s/it]",
            also=("tqdm",),
            layers_total=4,
            layers=[{"index": 0}, {"index": 1}],
        ),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        if layer := _LAYER.search(text):
            index, names = int(layer[1]), _WRAPPERS.sub("", layer[2]).split()
            # One plain name alone could be any script's remark on a module.
            if self.running or len(names) > 1 or _WRAPPERS.search(layer[2]):
                yield from self.reach(line, index)
                yield from (self.module(index, name, Figures(), done=False) for name in names)
        elif _BAR in text:
            for frame in frames(text):
                if frame.label.endswith(_BAR):
                    yield from self.follow_bar(line, frame)
        if self.running and "-GPTQ Quantization Done-" in text:
            yield from self.end(line)
