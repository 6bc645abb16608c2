"""A big log is read once, and the cache never changes an answer."""

import json
import os
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from jobwatch.follow.cache import folder, plain_data
from jobwatch.follow.live.fleet import Fleet
from jobwatch.follow.live.follower import Follower
from jobwatch.parsers.formats import built_in_formats
from jobwatch.parsers.user_format import UserFormat
from jobwatch.report.document import document
from jobwatch.verdict.status import assess
from jobwatch.watchers.sources import open_source
from support.crashes import OOM, steps, traceback
from support.logs import SAMPLES, reader_of

TOKEN = "hf_" + "aB3d" * 9


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr("jobwatch.follow.cache.keeper.WORTH_CACHING", 1)
    monkeypatch.setattr("jobwatch.follow.cache.keeper._WORTH_SAVING_AGAIN", 1)
    (path := tmp_path / "job.log").write_text(steps(1, 50))
    os.utime(path, (100, 100))
    return path


def read(log, formats=(), cached=True):
    with closing(open_source(str(log), follow=False)) as source:
        follower = Follower(source, formats, cached=cached)
        view = follower.catch_up()
        return follower.resumed, document(view, assess(view, now=0)), follower.index.marks()


def kept():
    return list((Path(os.environ["XDG_CACHE_HOME"]) / "jobwatch").iterdir())


def test_a_log_that_is_opened_again_or_has_grown_is_taken_up(log):
    assert read(log) == read(log, cached=False)
    assert read(log) == (True, *read(log, cached=False)[1:])
    with log.open("a") as file:
        file.write(steps(51, 60) + traceback(OOM))
    assert read(log) == (True, *read(log, cached=False)[1:])
    assert [oct(path.stat().st_mode)[-3:] for path in (*kept(), kept()[0].parent)] == ["600", "700"]


def test_every_formats_state_survives_as_plain_data():
    logs = [path.read_bytes()[:20_000] for path in SAMPLES.glob("*/*.log")]
    logs += ["\n".join(each.log for each in kind.examples).encode() for kind in built_in_formats()]
    for text in logs:
        first, rest = text[: len(text) * 2 // 3], text[len(text) * 2 // 3 :]
        reader = reader_of(first)
        copy = plain_data.loads(plain_data.dumps(reader, first), first)
        for each in (reader, copy):
            each.feed(rest)
        one, other = (plain_data.dumps(repr(each.snapshot()), b"") for each in (reader, copy))
        assert one == other


@pytest.mark.parametrize(
    "text",
    [
        steps(1, 20),
        steps(1, 50, loss="3.5"),
        steps(1, 50).replace("25/", "24/") + steps(51, 60),
        steps(1, 50),
    ],
    ids=["truncated", "rewritten", "changed and grown", "written again"],
)
def test_another_log_of_the_same_name_is_read_afresh(log, text):
    read(log)
    log.write_text(text)
    assert read(log) == read(log, cached=False)


def test_other_formats_or_other_code_read_afresh(log, monkeypatch):
    own = [UserFormat("rows", "metric", r"rows=(?P<rows>\d+)", "rows", 0, "rows.toml")]
    assert [read(log, formats)[0] for formats in ((), own, own)] == [False, False, True]
    monkeypatch.setattr("jobwatch.follow.cache.bookmarks._code", lambda: "another")
    assert not read(log, own)[0]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-3], lambda data: b"", lambda data: zlib.compress(b"[1]")]
)
def test_a_damaged_cache_is_ignored(log, damage):
    read(log)
    [path] = kept()
    path.write_bytes(damage(path.read_bytes()))
    assert read(log) == read(log, cached=False)


@pytest.mark.parametrize(
    "name", ["os:system", "jobwatch.parsers.reader:copy", "jobwatch.parsers.parser:Counter"]
)
def test_only_jobwatchs_own_classes_are_loaded(name):
    with pytest.raises(TypeError, match="not plain data"):
        plain_data.loads(json.dumps({name: [None]}).encode(), b"")


@pytest.mark.parametrize(
    "setting", [("JOBWATCH_NO_CACHE", "1"), ("XDG_CACHE_HOME", "/dev/null/cache")]
)
def test_a_cache_that_is_off_or_cannot_be_written_costs_nothing(log, monkeypatch, setting):
    monkeypatch.setenv(*setting)
    assert read(log) == read(log) == read(log, cached=False)


def test_the_cache_holds_no_secret(log):
    secrets = f"Namespace(lr=0.1, seed=1, hub_token='{TOKEN}', db_password='tr0ub4dor')\n"
    log.write_text(secrets + steps(1, 5) + traceback(f"OSError: bad token {TOKEN}") + TOKEN[:25])
    read(log)
    data = zlib.decompress(kept()[0].read_bytes()).decode()
    assert ("bad token" in data, TOKEN[:25] in data, "tr0ub4dor" in data) == (True, False, False)


def test_the_cache_keeps_the_newest_within_its_size(monkeypatch):
    monkeypatch.setattr(folder, "MOST_BYTES", 2_500)
    for number in range(4):
        folder.store(f"log{number}", os.urandom(1_000))
        os.utime(kept()[0].with_name(f"log{number}"), (number, number))
    assert sorted(path.name for path in kept()) == ["log2", "log3"]


def test_a_job_that_is_opened_from_the_list_gets_what_the_list_has_read(log, monkeypatch):
    monkeypatch.setattr("jobwatch.follow.live.fleet.are_apart", bool)
    with closing(Fleet(lambda: [str(log)], lambda name: open_source(name, follow=True))) as fleet:
        while fleet.reports[str(log)].view.loading:
            fleet.turn()
        heir = Follower(fleet.shared_source(str(log)))
        fleet.hand_over(str(log), heir)
        assert (heir.behind, heir.view().job.training.step) == (0, 50)
