import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobwatch.model.alerts import OWN_FAULT
from jobwatch.model.training import Trained
from jobwatch.parsers.formats import training
from jobwatch.parsers.parser import Parser
from support.logs import assert_holds, job_of, summary_of


def events_of(log):
    parser = Parser([format_() for format_ in training.FORMATS])
    return [event for event, _ in parser.feed(log.encode()) + parser.finish()]


@pytest.mark.parametrize(
    "line",
    [
        "9 packets transmitted, 9 received, 0% packet loss, time 8011ms",
        "Step 4/9 : RUN pip install focal-loss==0.7",
        "step 2 of 6: return code 0",
        "Step 3: Work out the loss: 12.5",
        "The firm made a net loss of 2.5 million in step 3 of its plan.",
        "GET /runs?step=120&loss=0.5 HTTP/1.1",
        "epoch=1772619072 status=ok",
        "Namespace(epoch=3, lr=0.01, loss=0.5)",
        "epoch: 90, lr: 0.001, batch_size: 64",
        "  val_loss_every: 500",
        "  loss_scale ...................... 1.0",
        "  dice_loss: 0.5",
        "    loss = 0.5 * (a - b) ** 2",
        "  train_loss               =     0.9031",
        "wandb: train/loss 1.25",
        "Loading the checkpoint of step 400 with loss 1.25",
        "Best model so far: epoch 4, loss 0.25",
        "warmup_step:3/20",
        "avg loss: 81.25",
        "layer 7 iter 3 loss:0.0525 norm:0.004",
        "quantized 7/7 layers in the block, loss iter 0: 0.5 -> iter 90: 0.25",
        "Quantizing:  50%|#####     | 4/8 [00:02<00:02,  2.00it/s, loss=0.25]",
    ],
)
def test_settings_prose_and_quantizers_are_neither_training_nor_metrics(line):
    assert events_of(line) == []


@pytest.mark.parametrize(
    "line",
    [
        "val_loss: 0.75",
        "Validation Loss: 0.75",
        "valid/loss=0.75",
        "evalLoss 0.75",
        "Epoch 2 (val): loss=0.75",
        "Epoch: 2 | Phase: test | Loss: 0.75",
        "[Eval] step 3/40 loss 0.75",
        '{"mode": "val", "epoch": 2, "iter": 30, "loss": 0.75}',
        "loss: train 2.5, val 0.75",
    ],
)
def test_a_validation_loss_never_becomes_the_loss(line):
    run = job_of(f"step 70/90 loss 2.5\n{line}").training
    assert (run.step, run.loss.last, run.validation_loss.last) == (70, 2.5, 0.75)


def test_a_bare_loss_after_numbered_ones_is_not_taken_for_the_next():
    assert summary_of("step 9 loss 2.5\nResults:\nLoss: 0.75")["training"]["loss"] == 2.5


@pytest.mark.parametrize(
    "line",
    [
        "03/04 10:11:12 - test - INFO - step 5 loss 0.5",
        "10:11:12.123 | INFO     | __main__:train:88 - step 5 loss 0.5",
        "I0304 10:11:12.123456  4321 solver.cpp:239] step 5 loss 0.5",
        "pid=4321 job_id=99 step 5 loss 0.5 eta 1:02:03 seed=7 batch_size=64 commit 3f9a2c",
        '{"time": 1772619072.25, "step": 5, "loss": 0.5, "date": "2026-03-04"}',
    ],
)
def test_times_ids_and_settings_beside_a_loss_are_no_metrics(line):
    summary = summary_of(line)
    assert_holds(summary["training"], {"step": 5, "total_steps": None, "loss": 0.5})
    assert list(summary["metrics"]) == ["loss"]


def test_a_line_printed_right_after_a_bar_is_read_once():
    job = job_of(" 50%|#####     | 4/8 [00:02<00:02,  2.00it/s]step 40 loss 0.5")
    assert (job.training.step, job.training.loss.count) == (40, 1)


@pytest.mark.parametrize(
    ("line", "quoted"),
    [
        ("step 3 loss nan", True),
        ("step 3 | loss: -inf", True),
        ("step 3 loss tensor(nan, device='cuda:0')", True),
        ("{'loss': 0.0, 'grad_norm': nan, 'epoch': 0.5}", True),
        ("iteration 3/ 9 | lm loss: 1.5 | number of nan iterations:   0 |", False),
        ("step 3 | loss 1.5 (+nanz)| norm 2.5 (+nanz)", False),
    ],
)
def test_only_a_line_whose_loss_or_gradient_is_not_finite_is_quoted(line, quoted):
    (trained,) = (event for event in events_of(line) if isinstance(event, Trained))
    assert trained.text == (line if quoted else None)


DAMAGE = ["", "0", "9" * 400, "1e999", "nan", "-", "/0", "inf", "\U000f0009", "\u0663", "(", ",000"]


@settings(max_examples=500)
@given(st.sampled_from([e.log for each in training.FORMATS for e in each.examples]), st.data())
def test_mangled_lines_never_fault_a_format(log, data):
    for _ in range(3):
        at, lost = data.draw(st.integers(0, len(log))), data.draw(st.integers(0, 3))
        log = log[:at] + data.draw(st.sampled_from(DAMAGE)) + log[at + lost :]
    assert not [a for a in summary_of(log)["alerts"] if OWN_FAULT in a["text"]]


def test_one_figures_minus_infinity_is_not_anothers():
    metrics = job_of("step 4 loss=0.5 grad_norm=inf reward=-inf kl=-inf").metrics.items
    figures = [metrics[name].series.last for name in ("grad_norm", "reward", "kl")]
    assert figures == [math.inf, -math.inf, -math.inf]


def test_a_bare_loss_under_an_evaluations_heading_is_its_result():
    training = job_of("step 40 loss 1.5\nEvaluation results:\n  Loss: 1.75\n").training
    assert (training.loss.last, training.validation_loss.last) == (1.5, 1.75)


def test_labels_in_chinese():
    training = job_of("第 3 轮, 批次: 40/90, 训练损失: 0.625\n验证集上的损失: 0.75\n").training
    assert (training.epoch, training.step, training.total_steps) == (3, 40, 90)
    assert (training.loss.last, training.validation_loss.last) == (0.625, 0.75)


@pytest.mark.parametrize(
    "lines",
    [
        "Epoch 1 | Train Loss: 0.41 Vali Loss: 0.75 Test Loss: 0.25",
        "test_loss=0.25 val_loss=0.75",
        "Test loss: 0.25\nValidation loss: 0.75",
        "Validation loss: 0.75\nstep 50 loss 1.25\nTest set: Average loss: 0.25",
        "Test loss: 0.75",
        "Final validation loss: 0.75",
        "Validation Loss (avg over last 100): 0.75",
        "Validation loss: 0.75 (0.25)",
        "step 50 | train 0.5 | val 0.75 | lr 1e-4",
        "Test: [ 0/20] loss: 0.5 (0.5)\nTest: [19/20] loss: 0.25 (0.75)",
        "val_loss improved from 0.9 to 0.7499\nval_loss: 0.75\nBest val loss: 0.7499",
        "Done. Best validation loss: 0.75",
    ],
)
def test_the_validation_loss_is_no_batchs_and_a_tests_only_for_want_of_one(lines):
    points = job_of(f"step 40 loss 1.5\n{lines}\n").training.validation_loss.points()
    assert [loss for _, loss in points] == [0.75]


@pytest.mark.parametrize(("unset", "is_a_report"), [(10, True), (40, False)])
def test_a_piece_of_a_dump_is_no_report_though_its_opening_was_cut_off(unset, is_a_report):
    line = "step=500, loss=0.5, " + "".join(f"option_{'x' * n}=None, " for n in range(unset))
    assert bool(events_of(line + "lr=0.1")) == is_a_report
