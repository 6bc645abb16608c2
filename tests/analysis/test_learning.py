import math
import random

import pytest

from support.logs import summary_of


def falling(share):
    return 2 + 3 * math.exp(-6 * share)


def learning(loss, validation=None, steps=200, first=1, noise=0.02, seed=0):
    chance, lines = random.Random(seed), []
    for step in range(first, steps + 1):
        value = loss(step / steps) * math.exp(chance.gauss(0, noise))
        lines.append(f"step {step}/{steps} loss {value:.5f}")
        if validation and step % (steps // 10) == 0:
            lines.append(f"step {step} val_loss {validation(step / steps):.5f}")
    return summary_of("\n".join(lines))["training"]


@pytest.mark.parametrize(
    ("trend", "loss", "validation"),
    [
        (None, falling, falling),
        (None, lambda at: 9 if 0.5 < at < 0.55 else falling(at), None),
        (None, lambda at: 9 if at > 0.97 else falling(at), None),
        (None, lambda at: 0.0001 + at / 50, None),  # a policy's, which grows with its KL term
        (None, lambda at: 1.5, falling),
        ("diverged", lambda at: 5 + 200 * at, None),
        ("diverged", lambda at: 7 if at > 0.7 else falling(at), None),
        ("diverged", lambda at: math.nan if at > 0.9 else falling(at), None),
        ("overfitting", lambda at: 4 - 3.5 * at, lambda at: 3 + 2 * (at - 0.3) ** 2),
        ("flat", lambda at: 4.6, lambda at: 4.6 - at / 100),
    ],
)
def test_the_trend(trend, loss, validation):
    assert learning(loss, validation)["trend"] == trend


@pytest.mark.parametrize("noise", [0.1, 0.5, 1])
@pytest.mark.parametrize("steps", [20, 100, 1500])
def test_a_noisy_run_that_learns_has_no_trend(noise, steps):
    assert {learning(falling, falling, steps, 1, noise, seed)["trend"] for seed in range(4)} == {
        None
    }


def test_the_level_end_of_a_run_is_not_flat():
    assert learning(falling, first=150, noise=0.001)["trend"] is None


def test_the_best_validation_loss_has_its_step():
    found = learning(falling, lambda at: 3 + (at - 0.3) ** 2)
    assert (found["best_validation_loss"], found["best_step"]) == (3, 60)


def test_a_loss_that_doubles_with_each_report_has_diverged_and_is_not_noisy():
    log = "".join(f"step {n}/900 loss {9 * 2**n}.5\n" for n in range(1, 9))
    assert summary_of(log)["training"]["trend"] == "diverged"
