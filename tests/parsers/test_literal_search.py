"""Without ahocorasick-rs, reading is slower and otherwise the same."""

from functools import cache

from jobwatch.parsers import literal_search, scanner, selection
from support.logs import SAMPLES, job_of


def test_the_stand_in_gives_the_same_job(monkeypatch):
    log = b"\xff\xfe\n".join(path.read_bytes() for path in sorted(SAMPLES.rglob("*.log")))
    usual = job_of(log)
    monkeypatch.setattr(scanner, "search_for", literal_search.line_by_line_search_for)
    stand_in = cache(scanner.Scanner)
    monkeypatch.setattr(selection, "scanner_for", stand_in)
    assert repr(job_of(log)) == repr(usual)
    assert stand_in.cache_info().currsize


def test_a_very_long_line_is_told_of_once_for_each_literal():
    search = literal_search.search_for([b"%|", b"end"])
    assert sorted(word for word, _, _ in search(b"9%|" * 5_000 + b"end\n")) == [0, 1]
