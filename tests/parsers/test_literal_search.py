"""Without ahocorasick-rs, reading is slower and otherwise the same."""

from jobwatch.parsers import literal_search, parser, scanner
from support.logs import SAMPLES, job_of


def test_the_stand_in_gives_the_same_job(monkeypatch):
    log = b"\xff\xfe\n".join(path.read_bytes() for path in sorted(SAMPLES.rglob("*.log")))
    usual = job_of(log)
    monkeypatch.setattr(scanner, "search_for", literal_search.line_by_line_search_for)
    stand_in = {}
    monkeypatch.setattr(
        parser,
        "scanner_for",
        lambda words: stand_in.get(words) or stand_in.setdefault(words, scanner.Scanner(words)),
    )
    assert repr(job_of(log)) == repr(usual)
    assert stand_in
