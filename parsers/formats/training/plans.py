"""How long a run will be, as nanoGPT, Trainer, torchtitan and scripts state it in advance."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model.section import Event
from jobwatch.model.training import TrainingPlanned
from jobwatch.parsers.examples import trains
from jobwatch.parsers.format import Format
from jobwatch.parsers.line import Line

_STEPS = (
    *("max_iters", "max_steps", "max_train_steps", "num_training_steps", "total_steps"),
    *("otal steps", "otal Steps", "otal training steps", "otal optimization steps"),
    *("otal optimizer steps", "otal iterations", "otal train steps", "umber of training steps"),
    "raining..., iters",
)
_EPOCHS = (
    "num_epochs",
    "max_epochs",
    "num_train_epochs",
    "Num Epochs",
    "cheduled epochs",
    "otal epochs",
    "otal Epochs",
)
_COUNT = r"\d{1,9}+(?:,\d{3}){0,2}+(?![\w/]|\.\d*[1-9])"
_PLAN = re.compile(
    rf"""
    (?P<name>{"|".join(map(re.escape, (*_STEPS, *_EPOCHS, "raining for ")))})
    (?: (?<!\ )["']?\ *+[:=]?\ *+(?P<count>{_COUNT})
      | (?<=\ )(?P<length>{_COUNT})\ (?:epochs|(?P<of_steps>steps|iterations)) )
    """,
    re.VERBOSE,
)


class Plans(Format):
    name = "plans"
    claims = False  # a step may be reported beside the plan
    reads = "a stated number of steps or epochs: `max_iters = 5000`, `Total optimization steps`"
    checked_against = "real output"
    literals = (*_STEPS, *_EPOCHS, "raining for ")
    examples = (
        trains(
            "Overriding: max_iters = 8000\niter 20: loss 4.5000, time 99.00ms",
            20,
            8000,
            4.5,
            also=("steps", "settings"),
        ),
        trains("Total training steps: 12,500\nstep 9 loss 7.25", 9, 12500, 7.25, also=("steps",)),
        trains("max_steps: 10\nstep 400 loss 1.5", 400, None, 1.5, also=("steps",)),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        for plan in _PLAN.finditer(text):
            if text[plan.start() - 1 : plan.start()] == "_":  # `eval_max_steps`
                continue
            count = int((plan["count"] or plan["length"]).replace(",", ""))
            in_steps = plan["name"] in _STEPS or plan["of_steps"]
            yield TrainingPlanned(steps=count) if in_steps else TrainingPlanned(epochs=count)
