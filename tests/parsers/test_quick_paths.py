"""What spares a line a dear pattern changes nothing that the pattern would have said."""

from itertools import product

import pytest
from tqdm import tqdm

from jobwatch import lazy_re as re
from jobwatch.parsers import tqdm_frames, wording
from jobwatch.parsers.formats.quantizers.any_script import statement
from jobwatch.parsers.formats.settings import nesting
from jobwatch.parsers.framing import unwrap
from jobwatch.parsers.reader import Reader
from support.logs import SAMPLES


def test_a_usual_frame_is_read_as_any_other_is(monkeypatch):
    drawn = [
        tqdm.format_meter(done, 1_200, seconds, prefix=label, postfix=postfix, ascii=ascii_)
        for done, seconds, label, postfix, ascii_ in product(
            (0, 7, 1_200),
            (0.5, 4_000),
            ("", "Epoch 3", "a|b", "[val]", "top 5%"),
            (None, "loss=1.5", "shape=[2, 3]"),
            (False, True),
        )
    ]
    drawn += [f"{lead}{each.lstrip()}" for lead in ("x", "1.", "1234") for each in drawn]
    read = tqdm_frames.frames.__wrapped__
    quickly = list(map(read, drawn))
    assert sum(1 for each in drawn if tqdm_frames._USUAL.fullmatch(each)) > 100
    monkeypatch.setattr(tqdm_frames, "_USUAL", re.compile("(?!)"))
    assert repr(quickly) == repr(list(map(read, drawn)))


def test_a_line_that_may_name_no_part_names_none():
    logs = (path.read_bytes() for path in SAMPLES.rglob("*.log"))
    texts = {unwrap(raw[:600])[0] for log in logs for raw in log.splitlines()[:300]}
    others = [text for text in texts if not statement.may_name_a_part(text)]
    assert 100 < len(others) < len(texts)
    assert not [
        said
        for said in map(statement.statement_of, others)
        if said and (said.layer or said.modules)
    ]


def test_a_value_of_one_word_is_read_as_any_other_is(monkeypatch):
    values = ("1e-5", "None", "''", "'a, b=c'", r"'it\'s'", "'<E.A: 1>'", "[1, 2]", "F(x=1)", "a b")
    shapes = ("a={}, b={}, c=3)", "'a': {}, 'b': {}}}", "a={} b={}", "a: {}, b == {}")
    texts = [shape.format(*pair) for shape in shapes for pair in product(values, repeat=2)]
    quickly = [nesting.Nest().read(text) for text in texts]
    assert sum(1 for text in texts if nesting._KEY.match(text)[2]) > 50
    monkeypatch.setattr(nesting, "_KEY", re.compile(rf"[ ,;|]*+({nesting.KEY}) *+()"))
    assert quickly == [nesting.Nest().read(text) for text in texts]


@pytest.mark.parametrize(
    "words",
    [
        *("Retrying", "will retry", "Skipping it", "skipped", "falling back", "Continuing"),
        *("ignoring", "resubmitting", "Restarting, attempt 2", "Relaunching (try 2)"),
        *("(ignored)", "(expected)", "Trying again", "Reducing the batch", "halving batch"),
    ],
)
def test_each_way_to_carry_on_is_found(words):
    assert wording.carries_on(words)


@pytest.mark.parametrize("last", [3, 60, 100])
def test_pips_frames_are_skipped_from_its_first_to_its_last(last):
    frames = ["0.0/10.0 MB ? eta -:--:--"]
    frames += [f"{n / 10}/10.0 MB 90.0 MB/s eta 0:00:00" for n in range(1, last + 1)]
    log = "Downloading a-1.0-py3-none-any.whl (10.0 MB)\n"
    log += "".join(f"   ━━━━╸ {frame}\r" for frame in frames)
    quick, plain = Reader(), Reader(prefilter=False)
    quick.feed(log.encode())
    plain.feed(log.encode())
    assert quick.parser.matches["pip"] == 3 < plain.parser.matches["pip"]
    assert repr(quick.snapshot()) == repr(plain.snapshot())


@pytest.mark.parametrize("count", [2, 70, 180])
def test_a_dump_goes_on_below_frames_that_were_never_searched(count, monkeypatch):
    bar = "━" * 38
    log = "Downloading a-1.0-py3-none-any.whl (90.0 MB)\nSettings:\n  width: 3\n"
    log += "".join(f"   {bar} {n / 10}/90.0 MB 9.0 MB/s eta 0:00:09\r" for n in range(count))
    log += "  depth: 4\nKilled\n"
    quick, plain, searched = Reader(), Reader(prefilter=False), []
    scanner = quick.parser.scanner
    hits = scanner.hits
    monkeypatch.setattr(scanner, "hits", lambda text: searched.append(len(text)) or hits(text))
    quick.feed(log.encode())
    plain.feed(log.encode())
    assert 0 < sum(searched) < 5_000
    assert quick.snapshot().settings.texts() == {"width": "3", "depth": "4"}
    assert repr(quick.snapshot()) == repr(plain.snapshot())
