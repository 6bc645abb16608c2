"""GPTQModel: a dict for each module in 1.x, a table since, and a bar of its own."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model.bars import Progress
from jobwatch.model.quantization import Figures, RunFacts
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_run
from jobwatch.parsers.format import CLAIMED, KEEP_READING, Example
from jobwatch.parsers.formats.quantizers.quantizer import MIB, MODULE, LayerByLayer
from jobwatch.parsers.line import Line
from jobwatch.parsers.tqdm_frames import frames
from jobwatch.parsers.values import CLOCK, clock_seconds, to_bytes, to_float

# `layer 3 of 31` is the fourth of 32.
_TITLE = re.compile(
    rf"(?:uantizing (?:(?P<module>{MODULE}) in )?layer ++\[?|StageLayer: start layer="
    r"|\(layer=`[^`]{1,200}+`[^)]{0,80}+\) \[)"
    r"(?P<index>\d{1,9})(?: of |(?<=\d)/(?=\d+ title))(?P<last>\d{1,9})"
)
_BAR = re.compile(rf"\| ({CLOCK}) / {CLOCK} \[(\d{{1,9}})/(\d{{1,9}})\]")
_PAIR = re.compile(r"'([^']{1,20})': (?:'([^']{0,200}+)'|([^',}]{1,200}+))")
_HEADER = re.compile(r"\| process ++\| layer ")
_ROW = re.compile(r"\| ([a-z][\w -]{0,30}+)\| \d{1,9} ++\| [a-z]")
# Without a terminal, newer releases squeeze the table until only the layer's number is whole.
_SQUEEZED_ROW = re.compile(
    r"\| \w{0,4}\.\.\. \| (\d{1,4}) ++\| \w{0,8}\.\.\. \| \d++\.\.\. \| (?:bf1|f16|f32)"
)
_KNOWN_PROCESSES = ("| gptq", "| awq", "| qqq")
# For a log whose first header was cut off.
_NARROW = ("process", "layer", "module", "loss", "samples", "damp", "time")
_WIDE = (*_NARROW[:3], "feat: in, out", "dtype: size", *_NARROW[3:])
_SHAPE = re.compile(r"(\d{1,9}), (\d{1,9})")
_SIZE = re.compile(r"(Pre-)?Quantized model size: (\d{1,12}\.\d\d)MB, \d")
_BITS = re.compile(
    r"Estimated Quantization BPW \(bits per weight\): (\d{1,2}(?:\.\d{1,20})?) bpw"
    r"(?:, based on \[bits: (\d{1,2}), group_size: (-?\d{1,6}))?"
)
_LESSER = (
    *("HessianInputDedup: ", " Finalize ", " Submodule finalize ", "Loading checkpoint tensors ("),
    *("Forward: Layer=", "Forward cached inputs ", "Forward replay "),
)
"""These name layers too, and tell nothing more."""
_LINES_BETWEEN_ROWS = 40


class GptqModel(LayerByLayer):
    name = "gptqmodel"
    tool = "GPTQModel"
    reads = "its bar, each module's loss and time as a dict or a table row, and the closing sizes"
    checked_against = "real output"
    literals = (
        *("uantizing layer ", " in layer ", "StageLayer: start", "'module': '", "| process"),
        *(*_KNOWN_PROCESSES, "Quantized model size: ", "Model packed.", "(layer=`"),
        *("Quantization BPW ", "... | bf1", "... | f16", "... | f32", *_LESSER),
    )
    examples = (
        Example(
            " Quantizing attn.wo in layer 1 of 7 |██████------| 0:00:50 / 0:03:20 [2/8] 25.0%"
            "INFO - {'layer': 1, 'module': 'attn.wo', 'loss': '0.25000', 'damp': '0.01000', 'time': '1.500', 'fwd_time': '0.400'}",
            {
                "training": None,
                "bars": [{"done": 2, "total": 8, "unit": "layer"}],
                "quantizations": [
                    {
                        "layers_total": 8,
                        "layers": [{"index": 1, "tensors": 1, "error": 0.25, "seconds": 1.5}],
                    }
                ],
            },
        ),
        one_run(
            "\rQuantizing mlp.fc1 in layer [0 of 5] ▏░| 0:00:00 / 0:00:00 [1/6] 16.7%\n"
            "INFO  | p... | ... | ... | fe... | d... | l | s... | d | t | f... | ... | d... |\n"
            "INFO  | gptq | 0 | ml... | 12... | bf16... | 0. | 512 | 0. | 0. | 0... | n/a |   |",
            layers_total=6,
            layers=[{"tensors": 1, "error": None}],
        ),
        one_run(
            "INFO  Estimated Quantization BPW (bits per weight): 3.25 bpw\n"
            "INFO  | ... | 0 | ... | 768... | bf1... | ... | 64 | ... | ... | 0. | ... |    |\n"
            "INFO  | ... | 1 | ... | 768... | bf1... | ... | 64 | ... | ... | 0. | ... |    |",
            bits_per_weight=3.25,
            layers=[{"index": 0, "tensors": 0}, {"index": 1}],
        ),
        one_run(
            "Forward start (layer=`model.layers.4`, subset=1/7, batches=64) [4 of 11] ----| 0:04:00 / 0:09:36 [5/12] 41.7%",
            layers_total=12,
        ),
        one_run(
            "INFO  Estimated Quantization BPW (bits per weight): 3.25 bpw, based on [bits: 3, group_size: 64]\n"
            "\rINFO  | process | layer | module   | loss       | samples | damp    | time  | fwd_time | max_vram |\n"
            "\rINFO  ---------------------------------------------------------------------------------------------\n"
            "\rINFO  | gptq    | 0     | mlp.fc1  | \x1b[92m0.50000000\x1b[0m | 128     | 0.01000 | 2.000 | 0.700    | 900MB    |",
            scheme="gptq 3-bit g64",
            bits_per_weight=3.25,
            layers=[{"index": 0, "error": 0.5, "seconds": 2}],
        ),
        one_run(
            "INFO  StageLayer: start layer=2/2 title=`Quantizing layer 2 of 2`\n"
            "\rQuantizing layer 2 of 2 [3 of 3] ██████████| 0:01:00 / 0:01:00 [3/3] 100.0%\n"
            "\rINFO  | process | layer | module  | feat: in, out | dtype: size | loss         | samples | damp    | time  | fwd_time | (v)ram    | dynamic |\n"
            "\rINFO  +---------+-------+---------+---------------+-------------+--------------+---------+---------+-------+----------+-----------+---------+\n"
            "\rINFO  | rtn     | 2     | mlp.fc1 | 1024, 4096    | f16: 8.0MB  | 0.0000250000 | 4096    | 0.05000 | 0.250 | 0.700    | cuda 1.5G |         |\n"
            "\rINFO  | rtn     | 2     | mlp.fc2 | 4096, 1024    | f16: 8.0MB  | unknown      | 0       |         | 0.500 | 0.700    | cuda 1.5G |         |\n"
            "\rQuantizing lm_head\n"
            "INFO  Pre-Quantized model size: 2048.00MB, 2.00GB\n"
            "INFO  Quantized model size: 512.00MB, 0.50GB\n"
            "INFO  Size difference: 1536.00MB, 1.50GB - 75.00%",
            layers_total=3,
            bytes_after=512 * MIB,
            layers=[{"tensors": 2, "bytes_before": 16 * MIB, "error": 2.5e-5, "seconds": 0.75}],
        ),
    )

    _columns: tuple[str, ...] = ()
    _process = ""
    _planned: tuple[float, str] | None = None
    """The bits per weight and their scheme. Loading a quantized model prints them too."""
    _first = 0
    """What the log calls the first layer; releases before 1.0 counted from 1."""
    _table_writer = ""
    _patience = 0
    """How many more of that writer's lines to look at for a row of an unknown process."""

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text
        in_table = self._patience > 0 and line.place.origin.label == self._table_writer
        self._patience -= in_table
        if title := _TITLE.search(text):
            yield from self._title(line, title)
            yield CLAIMED
        elif any(sign in text for sign in _LESSER):
            yield CLAIMED
        if "'module': '" in text:
            cells = _first_dict(text)
            if "time" in cells and ("loss" in cells or "avg_loss" in cells):
                # Before packing, every module is listed again like this: that is no new run.
                yield from self._module(line, cells, may_be_repeated=True)
        elif header := _HEADER.search(text):
            self._columns = _cells(text[header.start() :])
            self._expect_rows(line)
        elif (row := _ROW.search(text)) and (in_table or row[0].startswith(_KNOWN_PROCESSES)):
            yield from self._row(line, _cells(text[row.start() :]))
        elif row := self._planned and _SQUEEZED_ROW.search(text):
            yield from self.reach(line, int(row[1]))
            yield from self._describe_plan("gptq")
        elif bits := _BITS.search(text):
            groups = f" g{bits[3]}" if int(bits[3] or 0) > 0 else ""
            self._planned = float(bits[1]), f" {bits[2]}-bit{groups}" if bits[2] else ""
        elif size := _SIZE.search(text):
            yield from self._size(line, round(float(size[2]) * MIB), before=bool(size[1]))
        elif self.running and "Model packed." in text:
            yield from self.end(line)
        if self._patience and line.place.origin.label == self._table_writer:
            yield KEEP_READING

    def begin(self, facts: RunFacts | None = None) -> Event:
        self._process = ""
        return super().begin(facts)

    def _title(self, line: Line, title: re.Match[str]) -> Iterator[Event]:
        last, drawn = int(title["last"]), frames(line.text)
        if drawn:
            self._first = int(drawn[0].total == last)
        index, total = int(title["index"]) - self._first, last + 1 - self._first
        redrawn_after_the_end = not self.running and index and index == self.index
        if not 0 <= index < total or redrawn_after_the_end:
            return
        yield from self.reach(line, index, total)
        if title["module"]:
            yield self.module(index, title["module"], Figures(), done=False)
        if bar := _BAR.search(line.text):
            yield Progress(self.tool, int(bar[2]), int(bar[3]), "layer", clock_seconds(bar[1]))
        elif "StageLayer" in line.text:
            yield Progress(self.tool, index + 1, total, "layer")

    def _expect_rows(self, line: Line) -> None:
        self._table_writer, self._patience = line.place.origin.label, _LINES_BETWEEN_ROWS

    def _row(self, line: Line, values: tuple[str, ...]) -> Iterator[Event]:
        if len(values) >= len(_NARROW):
            columns = self._columns or (_WIDE if _SHAPE.fullmatch(values[3]) else _NARROW)
            self._expect_rows(line)
            squeezed = any("..." in cell for cell in (*values[:3], *columns[:3]))
            if not squeezed:
                yield from self._module(line, dict(zip(columns, values, strict=False)))

    def _module(
        self, line: Line, cells: dict[str, str], *, may_be_repeated: bool = False
    ) -> Iterator[Event]:
        number, name = cells.get("layer", ""), cells.get("module")
        if not (name and number.isdecimal() and len(number) < 10):
            return
        if name == "lm_head":  # it is listed as one layer more
            yield from self.ensure_begun()
            yield self.tensor(name, _figures(cells))
            return
        index = int(number) - self._first
        if not (may_be_repeated and self.running and index <= self.index):
            yield from self.reach(line, index)
        yield from self._describe_plan(cells.get("process", "gptq"))
        yield self.module(index, name, _figures(cells))

    def _describe_plan(self, process: str) -> Iterator[Event]:
        if not self._process:
            self._process = process
            bits, scheme = self._planned or (None, "")
            yield self.describe(RunFacts(scheme=process + scheme, bits_per_weight=bits))

    def _size(self, line: Line, size: int, *, before: bool) -> Iterator[Event]:
        if before:
            yield self.describe(RunFacts(bytes_before=size))
        else:
            yield from self.end(line, RunFacts(bytes_after=size))


def _first_dict(text: str) -> dict[str, str]:
    start = text.rfind("{", 0, text.find("'module': '")) + 1
    pairs = _PAIR.findall(text[start:].partition("}")[0])
    return {key: quoted or bare for key, quoted, bare in pairs}


def _cells(row: str) -> tuple[str, ...]:
    return tuple(cell.strip()[:200] for cell in row.split("|", 24)[1:-1])


def _figures(cells: dict[str, str]) -> Figures:
    shape = _SHAPE.fullmatch(cells.get("feat: in, out", ""))
    return Figures(
        shape=(int(shape[1]), int(shape[2])) if shape else None,
        bytes_before=to_bytes(cells.get("dtype: size", "").partition(":")[2], base=1024) or None,
        error=to_float(cells.get("loss") or cells.get("avg_loss")),
        seconds=to_float(cells.get("time")),
    )
