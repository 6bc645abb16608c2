"""Quantizers that draw a bar over the layers. What they log beside it is the general reader's."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.quantization import UNKNOWN_TOOL, Figures, LayerQuantized, RunFacts
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.format import CLAIMED, KEEP_READING, Example
from jobwatch.parsers.formats.quantizers.any_script import subject
from jobwatch.parsers.formats.quantizers.any_script import vocabulary as words
from jobwatch.parsers.formats.quantizers.any_script.statement import work_in
from jobwatch.parsers.formats.quantizers.quantizer import MODULE, LayerByLayer
from jobwatch.parsers.layer_names import is_a_depth, text_layer
from jobwatch.parsers.line import Line
from jobwatch.parsers.tqdm_frames import Frame, frames
from jobwatch.parsers.values import NUMBER

_TOOLS = (
    (re.compile(r"(?:AWQ|Running AWQ\.\.\.)$"), "AutoAWQ", "awq"),
    (re.compile(rf"Quantizing {MODULE} blocks$"), "optimum", "gptq"),
    (re.compile(r" Quant\.\) Layers$"), "QuaRot", None),
    (re.compile(r"Rotating and slicing$"), "SliceGPT", None),
)
_LAYERS = r"(?:layer|block)s?\W{0,3}$"
_NAMES_THE_WORK = re.compile(
    rf"(?i)\b(?:quanti[sz]|prun|gptq|sparsif)\w{{0,8}}+(?: \w{{1,12}})? {_LAYERS}"
)
_NAMES_NO_WORK = re.compile(
    rf"(?i)(?:(?:process|calibrat|compress)ing )?(?:decoder |transformer )?{_LAYERS}"
)
_A_LAYER = re.compile(rf"(?i:layer|block)s?[ .]?\d|ing \S*?(?:{words.MODULE})")
_A_MODULE = re.compile(words.MODULE)
_ERROR = re.compile(rf"\b\w{{0,20}}?(?:loss|err|error|mse)=({NUMBER})")
_OF_MODULES = re.compile(r"(?i)linear|conv|dense|weight|module|target")
_OF_BLOCKS = re.compile(r"(?i)block|decoder|encoder|transformer")
_LONGEST_LINE = 600
_LOGS_INFO = "Start quantizing block "


def _counts_blocks(frame: Frame, job: subject.Subject) -> bool:
    label = frame.label
    if frame.unit.startswith(("layer", "block")) and not re.search(_LAYERS, label):
        label = f"{label} {frame.unit}".strip()
    if not (_NAMES_THE_WORK.search(label) or (job.work and _NAMES_NO_WORK.match(label))):
        return False
    if _OF_MODULES.search(label) or _A_MODULE.search(frame.postfix):
        return False
    total = frame.total or 0
    if _OF_BLOCKS.search(label):
        return True
    # Of a model that is known to be less deep, it counts modules.
    return total <= job.depth if job.depth else is_a_depth(total)


class LayerBars(LayerByLayer):
    name = "layer-bars"
    tool = ""
    reads = "the bars of AutoAWQ, llm-awq, optimum, QuaRot, SliceGPT and any script, as layers and their times"
    checked_against = "real output"
    literals = (
        *("AWQ:", "Running AWQ...:", " blocks :", " Quant.) Layers", _LOGS_INFO),
        *("ayers:", "ayer:", "locks:", "ayers...:", "locks...:"),
        *("s/layer", "layer/s", "s/block", "block/s", "and slicing:", "hidden_layers"),
        *(*words.WORK_LITERALS, *subject.LITERALS),
    )
    literals_decide = True
    general = True
    claims = False  # it claims its bars, and comes before the reader of any script's lines
    examples = (
        one_run(
            "\rAWQ:   0%|          | 0/8 [00:00<?, ?it/s]"
            "\rAWQ:  12%|█▎        | 1/8 [00:20<02:20, 20.00s/it]"
            "\rAWQ:  25%|██▌       | 2/8 [00:45<02:15, 22.50s/it]",
            also=("tqdm",),
            tool="AutoAWQ",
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
        one_run(
            "\rQuantizing transformer.h blocks :   0%|          | 0/4 [00:00<?, ?it/s]\n"
            "\rQuantizing layers inside the block:  50%|█████     | 2/4 [00:05<00:05,  2.50s/it]\x1b[A"
            "\rQuantizing transformer.h blocks :  25%|██▌       | 1/4 [00:12<00:36, 12.00s/it]",
            also=("tqdm",),
            tool="optimum",
            layers_total=4,
            layers=[{"index": 0, "seconds": 12}, {"index": 1, "seconds": None}],
        ),
        Example(
            "\rPruning layers:   0%|          | 0/2 [00:00<?, ?it/s]"
            "\rPruning layers:  50%|█████     | 1/2 [00:09<00:09,  9.00s/it, recon_loss=0.25]"
            "\rPruning layers: 100%|██████████| 2/2 [00:20<00:00, 10.00s/it, recon_loss=0.5]",
            {
                "training": None,
                "quantizations": [{"layers": [{"error": 0.25}, {"error": 0.5, "seconds": 11}]}],
            },
            also=("tqdm",),
        ),
        one_run(
            "(RtN Quant.) Layers:  25%|██▌       | 1/4 [00:02<00:06,  2.00s/it]",
            also=("tqdm",),
            tool="QuaRot",
            layers_total=4,
            layers=[{"index": 0}, {"index": 1}],
        ),
    )

    _drawn: tuple[int, float] | None = None
    """The bar's count, and its clock when it first showed that count."""
    _has_lines = False
    """The script names each layer as it begins, so the bar need not guess that one has."""
    _logs_info = False
    """optimum then times each module, and tells the end of the packing that follows its bar."""

    def __init__(self) -> None:
        self._subject = subject.Subject()

    def parse(self, line: Line) -> Iterator[Event]:
        if _LOGS_INFO in line.text:
            self._logs_info = True
            return
        if not (drawn := frames(line.text)):
            self._note(line.text[:_LONGEST_LINE])
        for frame in drawn:
            if maker := self._maker_of(frame):
                self.running &= maker[0] == self.tool
                self.tool, self.scheme = maker
                self.helpers = (self.tool, UNKNOWN_TOOL, "AutoGPTQ", "GPTQModel")
                yield from self._follow(line, frame)
                yield from (CLAIMED, KEEP_READING) if self.running else [CLAIMED]

    def _note(self, text: str) -> None:
        """Where the work has lines of its own, a later bar over the layers is an evaluation's."""
        self._subject.note(text)
        if _A_LAYER.search(text):
            self._has_lines = self.running
            self._subject.work = self._subject.work if self.running else None

    def _maker_of(self, frame: Frame) -> tuple[str, str | None] | None:
        for label, tool, scheme in _TOOLS:
            if label.search(frame.label):
                return tool, scheme
        return (UNKNOWN_TOOL, None) if _counts_blocks(frame, self._subject) else None

    def begin(self, facts: RunFacts | None = None) -> Event:
        self._drawn, self._has_lines = None, False
        return super().begin(facts)

    def _follow(self, line: Line, frame: Frame) -> Iterator[Event]:
        """The bar may have skipped some layers since its last frame."""
        done, total = int(frame.done), int(frame.total or 0)
        if not done <= total <= caps.LAYERS or not total or self._is_last_frame_again(frame):
            return
        if done == 0 or not self.running:
            yield from self.reach(line, 0, total)
            work = work_in(frame.label.lower()) or self._subject.work
            if self.tool == "SliceGPT" or (self.tool == UNKNOWN_TOOL and work == "pruning"):
                yield self.describe(RunFacts(phase="pruning"))
        if frame.elapsed is not None and (self._drawn is None or done > self._drawn[0]):
            if self._drawn and done == self._drawn[0] + 1 and not self._logs_info:
                error = _ERROR.search(frame.postfix)
                figures = Figures(
                    error=error and float(error[1]), seconds=frame.elapsed - self._drawn[1]
                )
                yield LayerQuantized(self.tool, text_layer(done - 1), figures)
            self._drawn = done, frame.elapsed
        for index in range(self.index + 1, min(done + (not self._has_lines), total)):
            yield from self.reach(line, index, total)
        if done == total:
            facts, self._subject = RunFacts(seconds=frame.elapsed), subject.Subject()
            more_follows = self._logs_info or self.tool in (UNKNOWN_TOOL, "QuaRot", "SliceGPT")
            yield from [self.close(facts)] if more_follows else self.end(line, facts)

    def _is_last_frame_again(self, frame: Frame) -> bool:
        """tqdm draws it twice. A notebook keeps no other, so only the clock tells two runs apart."""
        if self.running or frame.done != self.total:
            return False
        return self._drawn is None or abs((frame.elapsed or 0) - self._drawn[1]) <= 1
