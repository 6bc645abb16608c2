"""Lines come out of their wrappers and escapes, with their writer, time and place."""

import pytest

from jobwatch.model import caps
from jobwatch.model.metrics import Measured
from jobwatch.parsers.format import KEEP_READING, Format
from jobwatch.parsers.parser import Parser
from support.logs import job_of

NOON = 1_767_268_800.0  # 2026-01-01 12:00:00 UTC


class Listener(Format):
    name = "listener"
    literals = ()

    def __init__(self):
        self.lines = []

    def parse(self, line):
        self.lines.append(line)
        return ()


def lines_of(log):
    parser = Parser([listener := Listener()])
    parser.feed(log if isinstance(log, bytes) else log.encode())
    parser.finish()
    return listener.lines


@pytest.mark.parametrize(
    ("prefix", "rank", "node", "time"),
    [
        (" 3: ", 3, None, None),
        ("P1  3: ", 3, None, None),
        ("[rank11]: ", 11, None, None),
        ("[default2]:", 2, None, None),
        ("[1,5]<stderr>: ", 5, None, None),
        ("[1,mpirank:4,algo-1]<stdout>: ", 4, None, None),
        ("[6]<stdout>: ", 6, None, None),
        ("\x1b[36m(Worker pid=77, ip=10.1.2.3)\x1b[0m ", None, "10.1.2.3", None),
        ("trainer-1  | ", None, "trainer-1", None),
        ("trainer_1  | 2026-01-01T12:00:00.500000000Z ", None, "trainer_1", NOON + 0.5),
        ("[pod/job-0/main] 2026-01-01T12:00:00Z ", None, "job-0", NOON),
        ("2026-01-01T13:00:00.000000000+01:00 stdout F ", None, None, NOON),
        ("\ufeff2026-01-01T12:00:00.0000000Z ", None, None, NOON),
        ("build\tRun tests\t2026-01-01T12:00:00.0000000Z ", None, None, NOON),
        ("2026-01-01T12:00:00.000000Z 01O ", None, None, NOON),
        ("2026-01-01T12:00:00.0000000Z #10 0.264 ", None, None, NOON),
        ("[2026-01-01 12:00:00,250] ", None, None, NOON + 0.25),
        ("01/01/2026 12:00:00 ", None, None, NOON),
        ("2026-13-45 12:00:00 ", None, None, None),
        ("my-model-v2-worker: ", None, "my-model-v2-worker", None),
        ("10.1.2.3: [rank8]: ", 8, "10.1.2.3", None),
        ("gpu-node-07: ", None, "gpu-node-07", None),
        ("(worker1, rank=1, pid=77, ip=10.1.2.3) ", None, "10.1.2.3", None),
        ("Jan  1 12:00:00 gpu12 python3[77]: ", None, "gpu12", None),
        ("1: [default0]:[rank8]: ", 8, None, None),
        ("[rank8]: 2026-01-01 12:00:00 ", 8, None, NOON),
        ("[rank 1] ", 1, None, None),
        ("0: [RANK: 12/16]: ", 12, None, None),
        ("[rank3]:[Rank 1] ", 3, None, None),
        ("[2026-01-01T12:00:00Z] 0a1b2c3d [rank=4] || ", 4, None, NOON),
        ("rank=1 ", 1, None, None),
        ("2026-01-01 12:00:00 rank=5 | ", 5, None, NOON),
        ("(Policy[rank=3] pid=77, ip=10.1.2.3) ", 3, "10.1.2.3", None),
        ("(VllmWorker rank=2 pid=77) ", 2, None, None),
        ("(Entraîneur rank=2 pid=77) ", 2, None, None),
    ],
)
def test_wrappers_are_peeled_and_indentation_stays(prefix, rank, node, time):
    [line] = lines_of(f"{prefix}  File x\n")
    assert (line.text, line.place.origin[1:3], line.place.time) == ("  File x", (rank, node), time)


@pytest.mark.parametrize(
    ("text", "rank"),
    [
        ("[rank 1] INFO saving", 1),
        ("[Rank 2] 2026-01-01T12:00:00.1000 | fit | INFO - saving", 2),
        ("INFO:root:[rank3] saving", 3),
        ("- fit - INFO - rank=4 saving", 4),
        ("[INFO] [logging.py:107:log_dist] [Rank 5] saving", 5),
        ("[rank=6][INFO] saving", 6),
        ("Rank 7: saving", 7),
        ("INFO waiting for [rank 1] to save", None),
        ("rank=16", None),
        ("rank=16, alpha=32", None),
        ("lora_rank=16 dropout=0.1", None),
        ("Rank 1: 85.3%", None),
        ("[E101 12:00:00.100 ProcessGroupNCCL.cpp:616] [Rank 1] Watchdog caught", None),
    ],
)
def test_a_logger_names_the_rank_of_its_line_but_no_stream_of_lines(text, rank):
    [line] = lines_of(f"{text}\n")
    assert (line.text, line.place.origin.label, line.place.origin.rank) == (text, "", rank)


@pytest.mark.parametrize(
    "prefix",
    [
        "INFO:root:",
        "INFO - ",
        "[INFO] ",
        "2026-01-01 12:00:00,123 - train.loop - INFO - ",
        "2026-01-01 12:00:00.123 | INFO     | __main__:run:12 - ",
        "[2026-01-01 12:00:00] INFO loader.py:121: ",
        "INFO 01-01 12:00:00 [loggers.py:248] ",
        "[INFO|trainer.py:2134] 2026-01-01 12:00:00,123 >> ",
        "2026-01-01 12:00:00.123 +00:00 | INFO     | __main__:<module>:13 - ",
        "12:00:00 | INFO | fairseq.trainer | ",
        "[2026-01-01 12:00:00,123][__main__][INFO] - ",
        "2026-01-01 12:00:00 INFO [auto_gptq.modeling._base] ",
        "01/01/2026 12:00:00 - INFO - __main__ - ",
        "01/01 12:00:00 - mmengine - INFO - ",
        "训练器 - INFO - ",
        "INFO:entraînement:",
        "I0101 12:00:00.123456 4100 train.py:12] ",
    ],
)
def test_a_logging_prefix_gives_the_level_and_leaves_the_message(prefix):
    [line] = lines_of(f"{prefix}epoch one\n")
    assert (line.level, line.message) == ("INFO", "epoch one")


@pytest.mark.parametrize("message", ["[120/500] loss 2", "[val] loss 2", "[Epoch 1] loss 2"])
def test_a_bracket_that_names_no_code_is_part_of_the_message(message):
    assert lines_of(f"INFO {message}")[0].message == message


@pytest.mark.parametrize(
    "raw",
    [
        b"\x1b[1mbold\x1b[0m 20\xc2\xb0C [mask]",
        b"[1mbold[0m 20\xc2\xb0C [mask]",
        b"^[[1mbold^[[0m 20\xc2\xb0C [mask]",
        b"\x1b]0;title\x07\x00bold\x08 20\xb0C\xc2\xa0[mask]\x1b[K  ",
    ],
)
def test_escapes_come_off_even_without_their_esc_byte(raw):
    assert [line.text for line in lines_of(raw)] == ["bold 20°C [mask]"]


def test_places_count_lines_as_grep_does_and_frames_keep_their_writer():
    lines = lines_of(b"a\r\n\n2: \rb\rc\nd")
    assert [(e.text, e.place.line, e.place.offset, e.place.origin.rank) for e in lines] == [
        ("a", 1, 0, None),
        ("b", 3, 8, 2),
        ("c", 3, 10, 2),
        ("d", 4, 12, None),
    ]


def test_kubernetes_pieces_are_joined_for_each_stream():
    stamp = "2026-01-01T12:00:00.000000000Z"
    log = f"{stamp} stdout P one \n{stamp} stderr F aside\n{stamp} stdout F two\n{stamp} stdout P end\n"
    assert [line.text for line in lines_of(log)] == ["aside", "one two", "end"]


def test_a_huge_line_is_read_in_bounded_pieces_up_to_its_end():
    lines = lines_of("word " * 100_000 + "end")
    assert max(len(line.text) for line in lines) <= caps.LINE_BYTES
    assert " ".join(line.text for line in lines).split() == ["word"] * 100_000 + ["end"]


class TableReader(Listener):
    literals = ("TABLE",)

    def parse(self, line):
        self.lines.append(line.text)
        return () if line.text == "end" else (KEEP_READING,)


def test_a_format_in_the_middle_of_a_shape_gets_only_that_writers_lines():
    parser = Parser([table := TableReader()])
    parser.feed(b"1: before\n1: TABLE\n0: other\n1: row\n1: end\n1: after\n")
    assert table.lines == ["TABLE", "row", "end"]


class Faulty(Format):
    name = "faulty"
    literals = ("x",)

    def parse(self, line):
        yield Measured({"x": 1 / int(line.text[1:])})


def test_a_format_that_raises_is_set_aside_while_the_others_go_on():
    job = job_of(
        "x1\nx0\nx2\n 50%|#####     | 1/2 [00:01<00:01,  1.00it/s]", user_formats=[Faulty()]
    )
    assert job.metrics.items["x"].series.count == 1
    assert job.bars.items.newest().done == 1
    [alert] = job.alerts.items.values()
    assert "faulty format aside" in alert.text
