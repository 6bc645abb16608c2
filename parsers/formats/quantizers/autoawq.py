"""AutoAWQ and llm-awq, whose only word is a bar over the layers."""

from collections.abc import Iterator

from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.format import Example
from jobwatch.parsers.formats.quantizers.quantizer import LayerByLayer
from jobwatch.parsers.line import Line
from jobwatch.parsers.tqdm_frames import frames


class AutoAwq(LayerByLayer):
    name = "autoawq"
    tool = "AutoAWQ"
    scheme = "awq"
    reads = "the AWQ bar, as layers and their times"
    checked_against = "real output"
    literals = ("AWQ:", "Running AWQ...:")
    examples = (
        one_run(
            "\rAWQ:   0%|          | 0/8 [00:00<?, ?it/s]"
            "\rAWQ:  12%|█▎        | 1/8 [00:20<02:20, 20.00s/it]"
            "\rAWQ:  25%|██▌       | 2/8 [00:45<02:15, 22.50s/it]",
            also=("tqdm",),
            layers_total=8,
            layers=[{"seconds": 20}, {"seconds": 25}, {"index": 2, "seconds": None}],
        ),
        Example(
            "\rRunning AWQ...: 100%|██████████| 2/2 [01:05<00:00, 32.50s/it]" * 2,
            {
                "outcome": "succeeded",
                "quantizations": [{"seconds": 65, "layers": [{"seconds": None}] * 2}],
            },
            also=("tqdm",),
        ),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        if "AWQ:" in line.text or "Running AWQ...:" in line.text:
            for frame in frames(line.text):
                if frame.label.endswith(("AWQ", "Running AWQ...")):
                    yield from self.follow_bar(line, frame)
