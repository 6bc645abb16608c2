import pytest

from jobwatch.analysis.progress import Work, main_progress
from jobwatch.analysis.speed import timed_counts
from jobwatch.model.arrivals import Arrivals
from support.logs import SAMPLES, SHARED, job_of, needs_corpus, summary_of, view_of
from tools import eta_error


def frame(label, done, total, seconds, rate=1.0, depth=0):
    clock = f"{seconds // 60:02}:{seconds % 60:02}"
    bar = f"{label}: {100 * done // total:3}%|#  | {done}/{total} [{clock}<00:01, {rate:.2f}it/s]"
    return "\n" * depth + "\r" + bar + "\x1b[A" * depth


def stamped(seconds, text):
    return f"2026-03-04 {seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02} {text}\n"


def progress_of(pieces, **fields):
    return main_progress(view_of("".join(pieces), **fields))


def test_a_log_without_progress_has_none():
    assert progress_of("hello") is None


def test_steps_without_any_times_have_no_estimate():
    progress = progress_of(f"step {step}/80 loss 1.5\n" for step in range(1, 21))
    assert (progress.label, progress.fraction, progress.seconds_left) == ("training", 0.25, None)


def test_time_left_comes_from_timestamps_and_ignores_a_slow_start():
    lines = [stamped(0, "step 1/100 loss 1.5")]
    lines += [stamped(600 + 10 * step, f"step {step}/100 loss 1.5") for step in range(2, 41)]
    assert progress_of(lines).seconds_left == pytest.approx(600)


def test_time_left_comes_from_arrivals_where_the_log_has_no_clock():
    lines, arrivals = [f"step {step}/100 loss 1.5\n" for step in range(1, 41)], Arrivals()
    for burst in range(1, 5):  # ten buffered lines a minute
        arrivals.mark(len("".join(lines[: burst * 10])), 60 * burst)
    assert progress_of(lines, arrivals=arrivals).seconds_left == pytest.approx(360)


def test_time_left_comes_from_the_logged_time_of_a_step_as_a_last_resort():
    times = (500, 500, 9000, 500)
    lines = (f"iter {n}/104: loss 1.5, time {ms}.00ms\n" for n, ms in enumerate(times, 1))
    assert progress_of(lines).seconds_left == pytest.approx(50)


def test_elapsed_is_a_clock_only_if_it_keeps_rising():
    def left(times):
        lines = (f"step {n}/20 loss 1.5 elapsed {s}s\n" for n, s in enumerate(times, 1))
        return progress_of(lines).seconds_left

    assert left(range(30, 330, 30)) == pytest.approx(300)
    assert left([30, 31, 29, 30, 35, 41, 30, 29, 36, 30]) is None


def test_elapsed_may_be_written_as_a_clock():
    lines = (f"step {n}/20 | loss 1.5 | elapsed 0:{n:02}:00 | ETA 0:09:09\n" for n in range(1, 11))
    assert progress_of(lines).seconds_left == pytest.approx(600)


def test_time_left_runs_through_the_epochs_to_come():
    progress = progress_of(
        stamped((epoch * 100 + step) * 2, f"Epoch [{epoch}/5], Step [{step}/100], Loss: 0.5")
        for epoch in (1, 2)
        for step in range(10, 101, 10)
    )
    assert (progress.fraction, progress.seconds_left) == pytest.approx((0.4, 600))


def test_an_epoch_out_of_an_unknown_number_is_named_as_such():
    assert progress_of("Epoch 3 step 20/80 loss 0.5").label == "epoch 3"


def test_pauses_that_recur_are_counted_though_tqdm_forgets_them():
    frames = (frame("embed", done, 1000, done + done // 100 * 50) for done in range(491))
    assert progress_of(frames).seconds_left == pytest.approx(510 + 5 * 50, rel=0.1)


def test_redrawing_a_bar_that_has_not_moved_changes_no_rate():
    frames = (frame("trials", second // 600, 20, second, 1 / 600) for second in range(0, 900, 30))
    assert progress_of(frames).seconds_left == pytest.approx(19 * 600)


def test_the_time_so_far_is_never_that_of_one_epochs_bar():
    def elapsed(label):
        bar = frame(label, 20, 80, 7).replace("]", ", loss=0.5]")
        return progress_of([bar]).elapsed

    assert (elapsed("Training"), elapsed("Epoch 3")) == (7, None)


@pytest.mark.parametrize(("before", "elapsed"), [(3, 80), (3000, None)])
def test_the_time_so_far_is_unknown_once_a_long_bar_came_before(before, elapsed):
    progress = progress_of([frame("load", 9, 9, before), "\n", frame("embed", 20, 50, 80)])
    assert progress.elapsed == elapsed


def test_the_estimate_follows_a_lasting_change_of_speed():
    frames = (frame("embed", done, 100, 5 * done + 15 * max(done - 50, 0)) for done in range(61))
    assert progress_of(frames).seconds_left == pytest.approx(40 * 20)


@pytest.mark.parametrize("depth", [1, 0], ids=["nested", "escapes lost"])
def test_an_inner_bar_advances_its_outer_one(depth):
    pieces = []
    for book in range(3):
        pieces.append(frame("books", book, 10, 40 * book, rate=0.025) + "\n" * (not depth))
        pages = range(41 if book < 2 else 21)
        pieces += [frame("pages", page, 40, page, depth=depth) for page in pages]
    progress = progress_of(pieces)
    assert progress.label == "books"
    assert (progress.fraction, progress.seconds_left) == pytest.approx((0.25, 300))
    assert progress.elapsed == 100


def test_a_bar_left_one_short_of_its_end_is_not_around_the_next():
    assert progress_of([frame("load", 89, 90, 50), "\n", frame("sort", 2, 8, 2)]).label == "sort"


def test_an_evaluation_does_not_take_over_from_unfinished_training():
    progress = progress_of(["step 30/90 loss 1.5\n", frame("eval", 8, 8, 8)])
    assert (progress.label, progress.done) == ("training", 30)


def test_work_after_training_takes_over():
    assert progress_of(["step 90/90 loss 1.5\n", frame("export", 1, 8, 1)]).label == "export"


def test_a_quantizer_is_measured_in_layers():
    progress = progress_of(
        stamped(30 * layer, f"INFO - Start quantizing layer {layer}/12") for layer in range(1, 6)
    )
    assert (progress.label, progress.done, progress.total) == ("quantizing", 4, 12)
    assert progress.seconds_left == pytest.approx(240)


def test_a_bar_that_runs_on_through_the_layers_gives_a_quantizer_its_total():
    progress = progress_of(
        f"INFO - Quantizing mlp.up_proj in layer {layer + 1}/10...\n"
        + frame("Loading", 7 * layer, 70, layer)
        + "\n"
        for layer in range(5)
    )
    assert (progress.label, progress.done, progress.total) == ("quantizing", 28, 70)


def test_a_download_is_measured_in_bytes():
    progress = progress_of(
        "Downloading big-1.0-py3-none-any.whl (800.0 MB)\n"
        "\r   ━━━━━━━━━━╸━━━━━━━━━━━━━━━━━━━━━━━━━━━━━ 200.0/800.0 MB 20.0 MB/s eta 0:00:30"
    )
    assert (progress.label, progress.fraction, progress.seconds_left) == ("downloading", 0.25, 30)


@needs_corpus
def test_the_error_on_real_logs_is_below_tqdms():
    logs = (log for log in SHARED.glob("corpus/*/*.log") if b"%|" in log.read_bytes())
    samples = [s for log in logs for s in eta_error.samples_of(log) if s.tqdm is not None]
    assert len(samples) >= 15
    assert sum(s.ours for s in samples) < sum(s.tqdm for s in samples)


@pytest.mark.parametrize("label", ["training set", "quantizing inputs", "Downloading labels"])
def test_the_kind_of_a_bar_does_not_hang_on_its_label(label):
    assert progress_of([frame(label, 2, 8, 2)]).kind is Work.OTHER


def test_the_time_so_far_is_at_least_that_of_the_longest_bar():
    log = (SAMPLES / "recorded/tqdm-nested.log").read_bytes()
    longest = max(bar.frame.elapsed for bar in job_of(log).bars.items.values())
    assert summary_of(log)["elapsed_seconds"] >= longest > 1


def test_the_first_epochs_bar_is_not_one_around_the_run():
    first = [frame("Epoch 1", done, 40, done) for done in range(41)]
    second = [frame("Epoch 2", done, 40, done) for done in range(11)]
    progress = progress_of([*first, "\n", *second])
    assert (progress.label, progress.fraction, progress.unit) == ("epoch 2", 0.25, "step")


def test_a_bar_that_loses_its_clock_dates_no_count_to_the_logs_start():
    whole = [frame("fit", done, 100, 60 * done) for done in range(1, 6)]
    cut = [frame("fit", done, 100, 60 * done).partition("<")[0] for done in range(6, 9)]
    arrivals, log = Arrivals(), ""
    for done, each in enumerate([*whole, *cut], 1):
        log += each
        arrivals.mark(len(log), 60 * done)
    counts = timed_counts(job_of(log).bars.items.newest().samples.ticks, arrivals)
    assert [(each.done, each.seconds) for each in counts] == [(6, 360), (7, 420), (8, 480)]
