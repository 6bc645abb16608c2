"""The thread behind the dashboard."""

import queue
from contextlib import closing, contextmanager

from jobwatch.follow.live import session as session_module
from jobwatch.follow.live.session import Session
from jobwatch.follow.log.viewport import Viewport
from jobwatch.watchers.sources import open_source

FILLER = ("filler " * 20 + "\n") * 8_000
BAR = "\rcopy:  50%|#####     | 1/2 [00:01<00:01,  1.00it/s]"


@contextmanager
def moments_of(log):
    published, session = queue.SimpleQueue(), Session(open_source(str(log), follow=True))
    session.start(published.put, published.put)
    try:
        yield iter(lambda: published.get(timeout=30), None)
    finally:
        session.stop()
        session.source.close()


@contextmanager
def views_of(log):
    with moments_of(log) as moments:
        yield (moment.assessor.view for moment in moments)


def test_a_big_log_has_a_provisional_view_without_totals_until_it_is_read(tmp_path):
    (log := tmp_path / "job.log").write_text(f"{FILLER}Downloading a-1.whl (1 MB)\n{BAR}")
    with views_of(log) as views:
        preview = next(view for view in views if view.job.bars.items)
        assert (preview.provisional, preview.loading, preview.job.downloads.items) == (
            True,
            True,
            {},
        )
        whole = next(view for view in views if not view.loading)
        assert (whole.provisional, len(whole.job.downloads.items)) == (False, 1)


def test_a_job_that_was_taken_up_from_the_cache_can_be_rewound(tmp_path, monkeypatch):
    monkeypatch.setattr("jobwatch.follow.cache.keeper.WORTH_CACHING", 1)
    (log := tmp_path / "job.log").write_text(f"step 1/9 loss=2\n{FILLER}step 8/9 loss=1\n")
    with views_of(log) as views:
        next(view for view in views if not view.loading)
    published, session = queue.SimpleQueue(), Session(open_source(str(log), follow=True))
    session.start(lambda moment: published.put(moment.assessor.view), published.put)
    with closing(session.source):
        views = iter(lambda: published.get(timeout=30), None)
        assert not next(view for view in views if view.job.training.step).provisional
        session.control(lambda player: player.go_to_fraction(0.5))
        assert next(view for view in views if view.rewound).job.training.step == 1
        session.stop()


def test_a_flood_gives_no_verdict_until_it_has_been_read(tmp_path, monkeypatch):
    monkeypatch.setattr(session_module, "_A_FLOOD", 100_000)
    (log := tmp_path / "job.log").write_text("start\n")
    with views_of(log) as views:
        assert next(views).read == 6
        (grown := tmp_path / "grown").write_text(f"start\n{FILLER}")
        grown.replace(log)  # all at once
        assert next(views).loading
        assert next(view for view in views if not view.loading).read == log.stat().st_size


def test_scrolling_in_a_big_logs_very_first_screen_is_not_undone_by_the_reading(tmp_path):
    (log := tmp_path / "job.log").write_text(FILLER)
    with moments_of(log) as moments, closing(open_source(str(log), follow=False)) as source:
        viewport, size = Viewport(source), source.poll().size
        viewport.extend(size, next(moments).index)
        viewport.scroll(-1)
        viewport.extend(size, next(m for m in moments if not m.assessor.view.loading).index)
        assert (viewport.page().following, viewport.page().numbers) == (False, (7_999,))
