"""Lightning's closing line. Its tqdm bar is read by `postfixes`, its rich one by `steps`."""

import re
from collections.abc import Iterator

from jobwatch.model.endings import Finished
from jobwatch.model.section import Event
from jobwatch.parsers.examples import trains
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.line import Line

_STOPPED = re.compile(r"`Trainer\.fit` stopped: `max_\w{1,10}=[^`]{1,30}` reached\.")


class Lightning(Format):
    name = "lightning"
    reads = "PyTorch Lightning: its bars, and the end of `fit`"
    checked_against = "real output"
    literals = ("`Trainer.fit` stopped",)
    examples = (
        Example(
            "Epoch 5: 100%|██████████| 310/310 [00:40<00:00,  7.75it/s, v_num=2, train_loss=0.233]"
            "`Trainer.fit` stopped: `max_epochs=6` reached.",
            {"outcome": "succeeded", "training": {"step": 310, "loss": 0.233}},
            ("tqdm", "postfixes", "plans"),
        ),
        trains(
            "Epoch 2/5 ━━━━━━━━╸━━━━━━━━━━━ 130/310 0:00:17 • 0:00:24 7.60it/s v_num: 2.000 train_loss: 0.510",
            *(130, 310, 0.51),
            also=("steps", "rich"),
        ),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        if stopped := _STOPPED.search(line.text):
            yield Finished(stopped[0])
