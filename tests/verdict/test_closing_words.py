"""Which sentences close a job, and which last words take a closing line back."""

import pytest

from jobwatch.model.endings import Scope
from jobwatch.parsers.formats.failures.closing_words import closing_in
from support.crashes import steps, traceback
from support.logs import summary_of

ECHO = "Job finished at 08:15:00\n"
UNCOUNTED = "".join(f"epoch {n} loss={2.5 / n:.3f}\n" for n in range(1, 9))
CLOSINGS = {
    Scope.JOB: [
        "Batch job completed",
        "Job ID 88 completed",
        "Job 88 (fit) finished on gpu12",
        "Job fit_v2 finished",
        "End of script",
        "Ending job at 08:15:00",
        "Script execution completed.",
        "Everything is done!",
        "All 5 experiments completed",
    ],
    Scope.WORK: [
        "Train finished!",
        "Training is over",
        "Training loop finished.",
        "Training script finished",
        "Training & validation finished",
        "Training for 8 epochs completed",
        "Finished training the model",
        "Done with training",
        "All epochs done.",
        "Pruning complete",
        "Experiment 'wide' finished in 3.2h",
        "Model quantized and saved to out/",
        "Successfully trained the model",
        "[NeMo I 2026-02-03 08:15:00 fit:100] Training complete",
        "[host] 2026-02-03 08:15:00,100 (fit:457) INFO: The training was finished at 8 epochs",
        "fit.py:100 - Training complete",
        "Best accuracy 0.93. Training finished.",
        "Training finished without errors",
        "Training completed with best validation error 0.03",
        "Converged after 8 epochs",
        "所有实验完成",
    ],
    Scope.PART: [
        "Python script finished",
        "fit.py finished",
        "Task completed successfully",
        "Done! Model saved to out/fit.pt",
        "Finished on Tue Feb  3 08:15:00 2026",
    ],
    Scope.WINDING_UP: [
        "End time: Tue Feb  3 08:15:00 UTC 2026",
        "Total elapsed time: 3:01:22",
        "Results saved to out/scores.json",
        "Saved final model to out/fit.pt",
    ],
}


@pytest.mark.parametrize(
    ("sentence", "scope"), [(each, scope) for scope, all_ in CLOSINGS.items() for each in all_]
)
def test_a_closing_sentence(sentence, scope):
    assert closing_in(sentence).scope is scope
    assert summary_of(f"{UNCOUNTED}=== {sentence}\n")["outcome"] == "succeeded"
    assert summary_of(f"{steps(1, 40)}{sentence}\n")["outcome"] == "unfinished"
    assert summary_of(f"{UNCOUNTED}{traceback('KeyError: 8')}{sentence}\n")["outcome"] == "failed"


@pytest.mark.parametrize(
    "sentence",
    [
        "Epoch 8 training complete",
        "Finished validation for epoch 8",
        "Training complete for seed 1",
        "Training phase 1 completed",
        "Training data preparation complete",
        "Training plot done",
        "Tokenizer training complete",
        "Local training finished",
        "Training 50% complete",
        "Training is not complete",
        "Training will be finished in 2 hours",
        "When training is finished, the model is saved",
        "Expected end time: 08:15:00",
        "Finished server process [70]",
        "Finished: shard 3",
        "Saving done",
        "Done with shard 3",
        "Done (t=0.52s)",
        "Run 3 finished",
        "Model loaded successfully",
        "[Fold 2] Training complete",
        "data.shards: Training finished",
        "Assistant: Training complete",
        "print('x'); log: Training complete",
        "Compiling kernels: done",
        "Training finished with errors",
        "Job finished with status TIMEOUT",
        "#1 DONE 3.4s",
        "12/50 done",
        "100% done",
        "[1/3] Training finished",
        "Test: Total time: 0:05:56",
        "All done, said the fox",
    ],
)
def test_a_sentence_that_closes_nothing(sentence):
    assert summary_of(f"{UNCOUNTED}{sentence}\n")["outcome"] == "unfinished"


@pytest.mark.parametrize("sentence", CLOSINGS[Scope.WINDING_UP])
def test_winding_up_closes_only_work_that_was_seen(sentence):
    assert summary_of(f"Host: gpu12\n{sentence}\n")["outcome"] == "unfinished"


def test_a_time_that_each_epoch_gives_closes_nothing():
    log = "".join(f"epoch {n} loss=2.5\nTotal time: {n * 40}s\n" for n in range(1, 9))
    assert summary_of(log)["outcome"] == "unfinished"


def test_an_install_is_not_the_end_once_unknown_progress_follows():
    log = "Successfully installed fitter-8.0\n"
    assert summary_of(log + "".join(f"Beat {n}\n" for n in range(20)))["outcome"] == "succeeded"
    log += "".join(f"Merged {n} of 90 pairs\n" for n in range(20))
    assert summary_of(log)["outcome"] == "unfinished"


@pytest.mark.parametrize(
    ("label", "done", "outcome"),
    [("Epochs", 40, "succeeded"), ("Epochs", 39, "unfinished"), ("Epoch 1", 40, "unfinished")],
)
def test_a_full_bar_of_epochs_is_the_end(label, done, outcome):
    frames = (f"\r{label}:  50%|██  | {n}/40 [00:{n:02}<00:00, 1.00it/s]" for n in range(done + 1))
    assert summary_of("".join(frames) + "\n")["outcome"] == outcome


def test_last_steps_that_a_buffer_held_back_do_not_take_the_end_back():
    summary = "{'train_runtime': 41.5, 'train_samples_per_second': 1.5, 'train_loss': 2.5}\n"
    bar = "{:3}%|█████| {}/1 [00:28<00:00, 28.00s/it]\n"
    assert summary_of(bar.format(0, 0) + summary + bar.format(100, 1))["outcome"] == "succeeded"


@pytest.mark.parametrize(
    "said",
    [
        "An error occurred: the grid is too coarse",
        "Something went wrong",
        "No GPU found",
        "Missing file rows.csv",
        "Unsupported architecture",
        "Expected 4 GPUs but found 1",
        "Please set the variable DATA",
        "Training crashed",
        "❌ The fit gave up",
        "Exiting...",
        "fit: bad option\nTry 'fit --help' for more information.",
        "fit.sh: line 4: [: a: integer expression expected",
        # libc's, and the signals'
        "Too many open files",
        "Stale file handle",
        "Input/output error",
        "Operation not permitted",
        "Trace/breakpoint trap",
        # An exception, printed without its name
        "list index out of range",
        "'NoneType' object has no attribute 'shape'",
        "division by zero",
    ],
)
def test_an_echo_below_words_of_trouble_proves_nothing(said):
    assert summary_of(f"{UNCOUNTED}{said}\n{ECHO}")["because"]["rule"] == "fatal-last-word"


@pytest.mark.parametrize(
    "said",
    [
        "No errors",
        "Ran without failure",
        "No improvement in 5 epochs",
        "Saved to out/bad-cases/unknown.json",
        "invalid: 0",
        "Unknown tokens: 12",
        "ERROR RATE: 3.1%",
    ],
)
def test_such_words_in_good_news_do_not_count(said):
    assert summary_of(f"{UNCOUNTED}{said}\n{ECHO}")["outcome"] == "succeeded"
