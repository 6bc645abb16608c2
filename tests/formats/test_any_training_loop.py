"""Loops that are read by the structure of their lines."""

import pytest

from support.logs import job_of, summary_of


def loop(line):
    reports = ((1, 0.875), (2, 0.75), (3, 0.625), (4, 0.5))
    return "".join(line.format(n=n, loss=loss) + "\n" for n, loss in reports)


def figures(log):
    training = summary_of(log)["training"] or {}
    return training.get("step"), training.get("total_steps"), training.get("loss")


def bar(label, done, total, postfix):
    return f"{label}  50%|#####     | {done}/{total} [00:10<00:10,  4.00it/s, {postfix}]\n"


@pytest.mark.parametrize(
    "line",
    [
        "iteration index: {n}, batch loss: {loss}",
        "batch_id: {n}, loss is: [{loss}]",
        "('step', {n}, 'loss', {loss})",
        "step {n} ==> loss -> {loss}",
        "Step {n}... Loss... {loss}",
        "step{n},loss{loss}",
        "{n}th iteration loss: {loss}",
        "[3 epoch] [{n} step] loss: {loss}",
        "step {n} loss[train]: {loss}",
        "step {n} loss/acc: {loss}/0.25",
        "step {n} quantizer_usage 0.25 loss {loss}",
        "step {n} Train Accuracy: 0.25, Validation Accuracy: 0.25, Loss: {loss}",
        "Step {n} per-step time 0.3s\nloss: {loss}",
        "Iteration {n}, loss = {loss}\n  Train output: loss = {loss}\nIteration {n}, lr = 0.01",
        "step {n} | data loading 0.1s | restore_loss 0.25 | loss {loss}",
        "[test] step {n} train loss {loss}",
        # What rises is the step.
        "[{n}] loss: {loss}",
        "{n} | loss {loss} | lr 0.001",
        "i={n}, loss={loss}",
        # The sum of several terms.
        "step {n} cls_loss 0.25 tot_loss {loss} reg_loss 0.25",
        "step {n} actor/kl_loss:0.25 actor/loss:{loss} actor/pg_loss:0.25",
        "step {n} rec_loss: 0.25 | kl_loss: 0.25 | total: {loss}",
        "step {n} L_rec 0.25 L_kl 0.25 L_total {loss}",
        "step {n} celoss {loss}",
        "step {n} nll {loss}",
    ],
)
def test_a_step_and_its_loss(line):
    assert figures(loop(line)) == (4, None, 0.5)


@pytest.mark.parametrize(
    "line",
    [
        "Processed {n}/90 samples, loss: {loss}",
        "Loss: {loss} | Acc: 50.0% (64/128) {n}/90",
        "{n}/90 [00:10<00:12,  4.00it/s, loss={loss}]",
        "Fit:   4%|#  | {n}/90 [00:10<00:12,  4.00it/s, loss={loss}, val_loss=0.",
        "Epoch 0:   4%|#  | {n}/90 [00:10<00:12, reduced_train_loss={loss}]",
        "Training:   4%|#  | {n}/90 [00:10<00:12,  4.00it/s]{{'loss': {loss}, 'epoch': 0.{n}}}",
        "Step {n}/90 loss={loss} once upon a time there was a small dog who liked to run and play",
        "Train Epoch: 2 [{n}/90 (4%)] Loss: {loss}: {n}it [00:10,  4.00it/s]",
        "[Training] {n}/90 [=>......] - ETA: 12s  loss={loss}",
    ],
)
def test_a_step_with_its_total(line):
    assert figures(loop(line)) == (4, 90, 0.5)


@pytest.mark.parametrize(
    "line",
    [
        "Epoch {n}\nAverage loss: {loss}",
        "Epoch: {n} Batch loss: {loss}",
        "Época {n}, pérdida: {loss}",
        "Epoch {n} | time {n}0 | loss {loss}",
        "Epoch {n} | Batchsize: 32 | Steps: 28\nLoss: {loss}",
        "Epoch {n} | best val 0.25 | loss {loss}",
        "Epoch {n} loss: {loss}\nEpoch {n} kl_loss: 0.25",
        "Epoch {n} loss: {loss}\nEpoch {n} train_mse: 0.25",
        "Epoch {n} train loss {loss}\nEpoch {n} loss 0.25 val_acc 0.25",
        "Validating...\nEpoch {n} loss: {loss}",
        "Fold {n} loss: {loss}",
    ],
)
def test_a_loss_without_a_step(line):
    assert figures(loop(line)) == (None, None, 0.5)


@pytest.mark.parametrize(
    "lines",
    [
        "Epoch {n}\nLoss: {loss}\nValidating...\nLoss: 2.{n}",
        "Epoch {n} loss: {loss}\n== start testing ==\n\nEpoch {n} loss: 2.{n}",
        "step {n} loss {loss}\n\nEvaluation:\nstep {n} loss 2.{n}",
        "Epoch {n} loss {loss}\nEpoch {n} loss 2.{n} (validation)",
    ],
)
def test_a_second_loss_that_is_marked_as_an_evaluations(lines):
    run = job_of(loop(lines)).training
    assert (run.loss.last, run.validation_loss.last) == (0.5, 2.4)


@pytest.mark.parametrize(
    "line",
    [
        "step {n} d_loss {loss} g_loss 0.25",
        "step {n} value_loss {loss} policy_loss 0.25",
        "step {n} ce {loss} kl 0.2",
    ],
)
def test_no_term_stands_for_a_sum_that_is_not_given(line):
    assert figures(loop(line))[2] is None


@pytest.mark.parametrize(
    ("figure", "name"),
    [
        ("Top-1 7.5", "Top-1"),
        ("BLEU-4: 7.5", "BLEU-4"),
        ("R^2 = 7.5", "R^2"),
        ("mAP@0.5:0.95 = 7.5", "mAP@0.5-0.95"),
        ("Accuracy: 15/200 (7.5%)", "Accuracy"),
    ],
)
def test_a_figure_with_other_numbers_in_or_after_its_name(figure, name):
    metrics = summary_of(f"Epoch 3 | loss 0.5 | {figure}")["metrics"]
    assert {each: held["last"] for each, held in metrics.items()} == {"loss": 0.5, name: 7.5}


@pytest.mark.parametrize(
    "row", ["{},{},{}", "{}, {}, {}", "{};{};{}", '"{}","{}","{}"', "{},{},{},"]
)
def test_a_csv_in_any_dialect(row):
    rows = [("step", "loss", "lr"), (100, 0.75, 0.1), (200.0, 0.5, 0.1)]
    assert figures("".join(row.format(*each) + "\n" for each in rows)) == (200, None, 0.5)


def test_a_ranking_measure_between_epochs_is_a_figure():
    metrics = summary_of(loop("Epoch {n} loss {loss}\nR@1 : 7{n}.5\nHR@10 = 0.{n}"))["metrics"]
    assert [each["last"] for each in metrics.values()] == [0.5, 74.5, 0.4]


def test_the_numbers_of_ranks_are_no_steps():
    assert figures("[0] loss: 0.75\n[1] loss: 0.625\n[0] loss: 0.25\n[1] loss: 0.5\n")[0] is None


def test_an_episodes_steps_are_its_length_unless_they_are_a_total():
    assert figures(loop("Episode {n}, steps: 200, score: 1.5"))[0] == 4
    assert figures(loop("Episode {n}, total steps: {n}00, steps: 100, reward: 1.5"))[0] == 400


def test_a_shorter_bar_after_an_epochs_own_is_its_evaluations():
    epoch = bar("Epoch {n}:", 80, 80, "loss={loss}") + bar("Epoch {n}:", 9, 9, "loss=2.5")
    assert figures(loop(epoch)) == (80, 80, 0.5)
    assert figures(loop(epoch) + bar("Epoch 5:", 3, 9, "loss=0.25")) == (3, 9, 0.25)


@pytest.mark.parametrize(
    ("opening", "total"),
    [
        ("Namespace(lr=0.1, train_steps=900, warmup_steps=50)", 900),
        ("Namespace(lr=0.1, total_timesteps=1e6, num_steps_per_env=24)", 1_000_000),
        ("Config:\n  seed: 1\n  training:\n    steps: 900\n  eval:\n    steps: 20", 900),
        ("Namespace(lr=0.1, iterations=50)\nTotal training steps: 900", 900),
        ("Starting training..., iters: 900", 900),
        ("Namespace(lr=0.1, max_steps=-1, eval_iters=200, step=100)", None),
        ("Namespace(lr=0.1, iterations=2)", None),
        ("Namespace(lr=0.1, number_of_training_steps=900)", 900),
        ("Namespace(lr=0.1, timesteps=1000, num_train_timesteps=1000)", None),
        ("Namespace(lr=0.1, num_steps=900, epochs=5)", None),
        ("Namespace(lr=0.1, train_iters=900, num_steps=50)", 900),
    ],
)
def test_a_total_from_the_settings(opening, total):
    assert figures(f"{opening}\n" + loop("step {n} loss {loss}")) == (4, total, 0.5)


def test_epochs_from_the_settings_end_a_run_before_its_limit_of_steps():
    log = "Namespace(epochs=4, iterations=9000)\n" + loop("Epoch {n}\nstep {n}0 loss {loss}")
    run = job_of(log).training
    assert (run.total_steps, run.total_epochs) == (None, 4)


@pytest.mark.parametrize(
    ("setting", "line", "outcome"),
    [
        ("train_steps=4", "step {n} loss {loss}", "succeeded"),
        ("num_steps=4", "step {n}/4 loss {loss}", "succeeded"),
        ("num_steps=4", "step {n} loss {loss}", "unfinished"),
        ("max_steps=4", "Episode {n} reward {loss}", "unfinished"),
    ],
)
def test_only_the_runs_own_total_ends_it(setting, line, outcome):
    assert summary_of(f"Namespace(lr=0.1, {setting})\n" + loop(line))["outcome"] == outcome


def test_the_first_of_an_epochs_many_losses_does_not_close_it():
    log = "Namespace(lr=0.1, epochs=2)\n" + "Epoch 1 loss 0.5\n" * 9
    assert summary_of(log + "Epoch 2 loss 0.25\n")["outcome"] == "unfinished"
    assert summary_of(log + "Epoch 2 loss 0.25\n" * 9)["outcome"] == "succeeded"


def test_an_announced_total_is_known_before_the_first_step():
    assert figures("  Total optimization steps = 900\n") == (None, 900, None)


def test_a_policys_loss_is_reported_but_makes_no_curve():
    log = "| time/              |     |\n|    total_timesteps | 512 |\n"
    log += "| train/             |     |\n|    loss            | 2.5 |\n"
    assert figures(log) == (512, None, 2.5)
    assert not job_of(log).training.loss.count
