import pytest

from tools.headless import dashboard

pytestmark = pytest.mark.anyio


async def screen_of(tmp_path, line):
    log = tmp_path / "job.log"
    log.write_text("".join(line.format(n=n) + "\n" for n in range(1, 10)))
    async with dashboard(log, (80, 24)) as screen:
        return screen.text().partition("─ Log")[0]


async def test_a_run_without_a_loss_draws_its_reward(tmp_path):
    assert "━ reward 9.5" in await screen_of(
        tmp_path, "step {n} value_loss 2 pg_loss 3 reward {n}.5"
    )


async def test_a_score_is_drawn_in_training_and_on_held_out_data(tmp_path):
    shown = await screen_of(tmp_path, "[{n}0]\ttrain-auc:0.9{n}\teval-auc:0.8{n}")
    assert "━ train-auc 0.99   • eval-auc 0.89" in shown


async def test_the_figures_do_not_repeat_the_loss_under_the_logs_name_for_it(tmp_path):
    shown = await screen_of(tmp_path, "Iter {n}: Train loss 1.{n}, kl loss 0.{n}")
    assert "kl loss" in shown
    assert "Train loss" not in shown
