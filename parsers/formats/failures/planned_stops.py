"""A training loop that stops before its total, and says that it meant to."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.endings import Finished
from jobwatch.model.section import Event
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.glue import unglued
from jobwatch.parsers.line import Line

_A_TOOL_STOPS = re.compile(
    r"""(?x) Signaling\ Trainer\ to\ stop                                      # Lightning
    | \[exiting\ program\ (?:after\ [\d.]+\ minutes|at\ iteration\ \d+)\]       # Megatron
    | ^\d+\ epochs\ completed\ in\ [\d.]+\ hours                                # YOLO
    | \bdone\ training\ in\ [\d.]+\ seconds$                                     # fairseq
    """
)
_STOPS_EARLY = re.compile(
    r"""(?ix) (?: ^\W*+(?:epoch\ \d+\W{1,3})? | [.,;!]\ +\W*+ | ^EarlyStopping:\ )
    (?:trigger(?:ed|ing)\ |training\ )? (?:early[\ -]?stop(?:ping|ped)?|stopp(?:ing|ed)\ (?:training\ )?early)
    (?: [^\w:]*+$ | [.!]\ | \W{1,3}(?: trigger(?:ed)? | activated | (?:criteri\w+|condition)\ (?:met|reached)
        | (?:at|on|in)\ (?:epoch|step|iter) | after\ \d | as\ no | since | because | due\ to | no\ improv | best\ | stop ) )
    """
)
_STOPS_FOR_A_REASON = re.compile(
    r"""(?ix) (?: improv | patience | plateau | converged | (?:target|max\w*)[-_\ ](?!retr|attempt)\w.{0,30}reached
        | reached\ .{0,8}(?:target|max\w*[-_\ ](?:time|seconds|hours|steps|iter|epochs)) )
    .{0,60} [.,;:!-]\ (?:(?:stop(?:ping)?|ending|terminating)(?:\ (?:the\ )?training)?|training\ stop(?:s|ped))
    (?:\W*+$|\ at\b|[.!]\ )
    """
)
_NOT_AS_PLANNED = re.compile(
    r"(?i)\b(?:will|would|if|nan|interrupt\w*|signal|exception|disabled|enabled)\b|\berror\b(?! rate| did| has)"
)


class PlannedStops(Format):
    name = "planned-stops"
    reads = "a training loop that stops early, or at a limit of its own"
    checked_against = "source"
    literals = (
        "Signaling Trainer", "exiting program a", "epochs completed in", "done training in",
        "arly stop", "arly Stop", "arly-stop", "arlyStopping", "ARLY STOP", "ing early", "ped early",
        " stopping", " Stopping", "top training", "raining stop", "nding training", "nating training",
    )  # fmt: skip
    literals_decide = True
    claims = False
    examples = (
        *(
            Example(f"step 40/900 loss=2.5\n{line}", {"outcome": "succeeded"}, ("steps", "closing-lines"))
            for line in (
                "Monitored metric val_loss did not improve in the last 5 records. Best score: 0.400. Signaling Trainer to stop.",
                "[exiting program after 55.10 minutes] datetime: 2026-02-03 08:15:00",
                "Epoch 12: early stopping",
                "Reached the maximum time of 4 h. Stopping.",
                "INFO:fit:Early stopping triggered after 5 epochs without a better loss",
                "Early stopping (no improvement for 5 epochs)",
                "No improvement for 5 epochs, stopping.",
                "Patience exceeded. Stopping training.",
                "Target accuracy reached, stopping training",
            )
        ),
        *(
            Example(line, {"outcome": "unfinished"})
            for line in (
                "Early stopping patience: 5",
                "Early stopping: 2/5",
                "Early stopping in 3 epochs",
                "Early stopping enabled",
                "Early stopping:",
                "Reached max retries, stopping",
                "If the loss does not improve, training stops",
                "Early stopping due to an error",
            )
        ),
    )  # fmt: skip

    def parse(self, line: Line) -> Iterator[Event]:
        message = unglued(line).message
        if len(message) > caps.TEXT:  # no such sentence, and the patterns would take long
            return
        stops = _STOPS_EARLY.search(message) or _STOPS_FOR_A_REASON.search(message)
        if (stops or _A_TOOL_STOPS.search(message)) and not _NOT_AS_PLANNED.search(message):
            yield Finished(message)
