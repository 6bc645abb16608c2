"""tqdm, in a terminal or a file."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model.bars import Progress
from jobwatch.model.section import Event
from jobwatch.parsers.examples import one_bar
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.line import Line
from jobwatch.parsers.tqdm_frames import LITERALS, frames

# Frames in a row with one label, percent and second. A start, an end, a postfix and a number in the
# label do add something, and so does each step of a trainer's bar (unnamed, or of an epoch).
_COUNT = rb"[^|\r\n]{0,900}+\|\ ++\d{1,15}"
_RATE = rb"[\d:?]{1,12}+,\ ++[\d.?]{1,20}+(?:it/s|s/it)\]\ *+"
_ALIKE = rb"\r\1" + _COUNT + rb"\2" + _RATE
_NO_TRAINERS = rb"(?![^|]{0,80}(?:poch|oss))"
_REDUNDANT = re.compile(
    rb"(?=[A-Za-z])%b([A-Za-z][A-Za-z_:\ ]{0,80}+[1-9]\d?%%\|)%b(/\d{1,15}\ \[[\d:]{5,9}<)%b"
    rb"(?>%b)+(?=%b[\r\n])" % (_NO_TRAINERS, _COUNT, _RATE, _ALIKE, _ALIKE)
)
# `tqdm.write` draws the bar again below each message, with the count that it had. Below a
# trainer's dict, that tells the dict's step.
_TIMES = rb"[\d:]{5,9}+<" + _RATE
_MESSAGES = rb"(?:[\r\n]++[^%{\r\n]++(?<!\])(?=[\r\n])){0,4}+[\r\n]++"
_REDRAWN = re.compile(
    rb"%b(?P<drawn>(?P<label>[A-Za-z_:\ ]{0,80}+)[1-9]\d?%%\|%b(?P<total>/\d{1,15}+\ \[))%b"
    rb"(?>%b(?<![^\n]\r)(?P=drawn)%b)+(?=%b(?P=label)\d\d?%%\|%b(?P=total)%b[\r\n])"
    % (_NO_TRAINERS, _COUNT, _TIMES, _MESSAGES, _TIMES, _MESSAGES, _COUNT, _TIMES)
)


class Tqdm(Format):
    name = "tqdm"
    reads = "bars of every shape: nested, ASCII, in bytes, without a total, cut short"
    checked_against = "real output"
    claims = False  # its label and what follows it may say more
    literals = LITERALS
    literals_decide = True  # a frame that is cut short and has no gauge holds none
    routine = True
    redundant_frames = _REDUNDANT
    redrawn_frames = _REDRAWN
    examples = (
        one_bar("\r  0%|          | 0/25 [00:00<?, ?it/s]", "", 0, 25),
        one_bar("sort:  36%|███▌      | 9/25 [00:45<01:20,  5.00s/it]", "sort", 9, 25),
        one_bar(" 36%|###6      | 9/25 [00:03<00:05,  3.00 rows/s]", "", 9, 25, "rows"),
        one_bar(" 36%|????      | 9/25 [00:03<00:05,  3.00it/s]", "", 9, 25),
        one_bar(" 36% 9/25 [00:03<00:05,  3.00it/s]", "", 9, 25),
        one_bar(" 36%|▎| 9/25 [00:03<00:05,  3", "", 9, 25),
        one_bar("█▏   | 9/25 [00:03<00:05,  3.00it/s]", "", 9, 25),
        one_bar("scan: : 61it [00:04, 15.25it/s]", "scan", 61, None),
        one_bar("7trial [14:00, 120.00s/trial]", "", 7, None, "trial"),
        one_bar(" 10%|█         | 250M/2.50G [00:05<00:45, 50.0MB/s]", "", 2.5e8, 2.5e9, "B"),
        one_bar("120MB [00:03, 40.0MB/s]", "", 1.2e8, None, "B"),
        one_bar("a|b [c]:  50%|█████     | 2/4 [2:00:00<2:00:00, 3600.00s/it]", "a|b [c]", 2, 4),
        one_bar(
            "\rfile 1:  25%|██▌       | 1/4 [00:01<00:03,  1.00it/s]"
            "\rfile 2:  50%|█████     | 2/4 [00:02<00:02,  1.00it/s]",
            *("file 2", 2, 4),
        ),
        Example(
            "\rbooks:   0%|          | 0/9 [00:00<?, ?it/s]\n"
            "\rpages:  44%|████▍     | 4/9 [00:01<00:01,  4.00it/s]\x1b[A\n"
            "\r                    \x1b[A\rbooks:  11%|█         | 1/9 [00:02<00:16,  2.00s/it]",
            {"bars": [{"label": "pages", "done": 4}, {"label": "books", "done": 1}]},
        ),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        for it in frames(line.text):
            yield Progress(
                it.label, it.done, it.total, it.unit, it.elapsed, it.remaining, it.rate, line.depth
            )
