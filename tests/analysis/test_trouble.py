import random

import pytest

from jobwatch.analysis.progress import main_progress
from jobwatch.analysis.trouble import trouble
from support.logs import summary_of, view_of


def alerts_of(lines):
    view = view_of("\n".join(lines))
    return [alert.text for alert in trouble(view, main_progress(view))]


def losses(values):
    return [f"step {step} loss {value:.4f}" for step, value in enumerate(values, 1)]


def frame(rank, done, seconds):
    return f"{rank}: fit: {done:3}%|#  | {done}/100 [{seconds // 60:02}:{seconds % 60:02}<00:01, 1.00it/s]"


def gpus(*samples):
    heading = "index, utilization.gpu [%], memory.used [MiB], memory.total [MiB]"
    return [
        heading,
        *(f"{n}, {util} %, {used} MiB, 81920 MiB" for n, (util, used) in enumerate(samples)),
    ]


def test_a_loss_that_turns_nan_is_reported_until_it_recovers():
    values = [2.5, 2.4, float("nan"), float("nan")]
    assert alerts_of(losses(values)) == ["The loss is nan: 2 reports since step 3"]
    assert alerts_of(losses([*values, 2.3])) == []


def test_a_few_skipped_steps_are_normal_but_a_lasting_bad_gradient_is_not():
    lines = [f"step {step} loss 2.5 grad_norm inf" for step in range(1, 7)]
    assert alerts_of(lines[:2]) == []
    assert alerts_of(lines) == ["The gradient is not finite: 6 reports since step 1"]


def test_a_spike_is_reported_only_while_the_loss_stays_up():
    calm = [2.0] * 40
    assert alerts_of(losses([*calm, 7, 6.5])) == []
    assert alerts_of(losses([*calm, *[7] * 200])) == [
        "The loss jumped from 2 and is still 7: 200 reports since step 41"
    ]
    assert alerts_of(losses([*calm, *[7] * 20, 2.1])) == []


@pytest.mark.parametrize(
    "loss",
    [
        pytest.param(lambda step, chance: 2 + 9 * 0.98**step + chance.gauss(0, 0.1), id="language"),
        pytest.param(lambda step, chance: chance.expovariate(1) / (1 + step / 20), id="noisy"),
        pytest.param(lambda step, chance: chance.gauss(0, 0.02) + step / 9000, id="policy"),
    ],
)
def test_a_healthy_curve_never_spikes(loss):
    chance = random.Random(3)
    lines = losses([loss(step, chance) for step in range(400)])
    assert [end for end in range(10, 400, 7) if alerts_of(lines[:end])] == []


def test_a_collapsed_rate_is_reported_until_it_recovers_but_one_pause_is_not():
    def run(gaps):
        return [frame(0, done, sum(gaps[:done])) for done in range(len(gaps) + 1)]

    steady, slow = [2] * 40, [20] * 6
    assert alerts_of(run(steady + slow)) == ["The speed fell from 2.0 s/it to 20.0 s/it, 2m ago"]
    assert alerts_of(run(steady + slow + [2] * 6)) == []
    assert alerts_of(run([*steady, 300])) == []


def test_a_silent_rank_is_reported_until_it_speaks():
    lines = [
        f"[rank{rank}]: step {step} loss 1.5"
        for step in range(1, 31)
        for rank in range(4)
        if rank != 2 or step <= 10
    ]
    assert alerts_of(lines) == ["Rank 2 has been silent since step 10; others have reached step 30"]
    assert alerts_of([*lines, "[rank2]: step 30 loss 1.5"]) == []


def test_a_rank_that_falls_behind_is_reported():
    lines = []
    for step in range(1, 41):
        lines += [f"0: step {step} loss 1.5", *[f"1: step {step // 2} loss 1.5"] * (step % 2 == 0)]
    assert alerts_of(lines) == ["Rank 1 is behind, at step 20; others have reached step 40"]


def test_ranks_whose_buffers_flush_in_turn_are_not_behind():
    lines = [
        f"{rank}: step {step} loss 1.5"
        for start in (0, 100, 200)
        for rank in range(3)
        for step in range(start, start + 100)
    ]
    assert [end for end in range(50, 900, 50) if alerts_of(lines[:end])] == []


@pytest.mark.parametrize(
    ("seconds", "state"), [(60, "is behind, at"), (20, "has been silent since")]
)
def test_the_slowest_rank_of_a_bar_is_reported(seconds, state):
    others = [frame(0, 60, 60), frame(2, 61, 60)]
    assert alerts_of([frame(1, 20, seconds), *others]) == [
        f"Rank 1 {state} 20 of 100; others have reached 61"
    ]
    assert alerts_of([frame(1, 57, 60), *others]) == []


def test_nearly_full_gpu_memory_is_reported_until_it_frees():
    full = gpus((90, 80_896), (90, 40_000))
    assert alerts_of(full) == ["The memory of GPU 0 is 99% full: 79.0 GiB of 80.0 GiB"]
    assert alerts_of(full + gpus((90, 60_000), (90, 40_000))) == []


def test_one_idle_gpu_among_busy_ones_is_reported_until_it_works():
    busy, idle = (96, 500), (0, 500)
    assert alerts_of(gpus(busy, idle, busy)) == ["GPU 1 is idle at 0% while 2 others work at 96%"]
    assert alerts_of(gpus(busy, idle, busy) + gpus(busy, busy, busy)) == []
    assert alerts_of(gpus(busy, idle, idle, idle)) == []


def test_an_outlier_layer_is_reported_with_its_error_even_after_a_success():
    lines = []
    for layer in range(1, 17):
        error = 90 if layer == 9 else 2
        lines += [
            f"INFO - Quantizing mlp.up_proj in layer {layer}/16...",
            f"INFO - avg loss: {error}.0",
        ]
    alert = "Layer 8 mlp.up_proj has an error of 90; its neighbours, 2"
    assert alerts_of(lines) == [alert]
    ended = summary_of("\n".join([*lines, "Successfully installed a-1.0"]))
    assert (ended["outcome"], [each["text"] for each in ended["alerts"]]) == ("succeeded", [alert])
