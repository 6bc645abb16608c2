"""One kind of ending, as several shells, scripts and programs word it."""

import json

import pytest

from support.crashes import steps, traceback
from support.logs import summary_of

ECHO = "Job finished at 08:15:00\n"
UNCOUNTED = "".join(f"step {n} loss=2.5\n" for n in range(1, 9))


@pytest.mark.parametrize(
    "said",
    [
        "env: ‘python3’: No such file or directory",
        "timeout: failed to run command 'torchrun': No such file or directory",
        "fit.sh:3: command not found: accelerate",
        "fit.sh: line 3: exec: python: not found",
        "fit.sh: line 3: fitter: command not found",
        "fit.sh: 3: fitter: not found",
        "torchrun: Command not found.",
        "bash: jobs/fit.sh: No such file or directory",
        "fit.sh: line 3: build/fit: Permission denied",
        "fit.sh: line 3: logs/fit.txt: No such file or directory",
    ],
)
def test_a_command_that_never_ran_is_the_cause(said):
    summary = summary_of(f"{said}\n{ECHO}")
    assert (summary["outcome"], summary["cause"]["text"]) == ("failed", said)


@pytest.mark.parametrize(
    "log",
    [
        f"fit.sh: line 2: module: command not found\n{ECHO}",
        f"fit.sh: line 2: /opt/env/bin/activate: No such file or directory\n{ECHO}",
        f"{UNCOUNTED}fit.sh: line 9: uploader: command not found\n{ECHO}",
        f"fit.sh: line 2: ./setup.sh: No such file or directory\n{ECHO}",
        "Return code: 1\n" + steps(1, 3),
        f"{ECHO}fit.sh: line 9: uploader: command not found\n",
        "Download completed with status 200\n",
        "Run finished with status 200\n",
    ],
)
def test_what_a_job_can_do_without_is_no_failure(log):
    assert summary_of(log)["outcome"] != "failed"


@pytest.mark.parametrize(
    "words",
    [
        "Done (rc={})",
        "Finished at 08:15, exit={}",
        "Job completed with status {}",
        "Job ended with return value {}",
        "fit.py exited with {}",
        "--- all done, ret={} ---",
        "    Exit_status = {}",
    ],
)
def test_an_echoed_status_decides(words):
    assert summary_of(UNCOUNTED + words.format(0))["outcome"] == "succeeded"
    assert summary_of(f"{UNCOUNTED}{words.format(3)}\n{ECHO}")["outcome"] == "failed"


@pytest.mark.parametrize(
    "said",
    [
        "fitter: cannot open shard 4",
        "Unable to reach the licence server\n\n==========",
        "Fatal error:\nThe grid is too coarse\nSee the manual for help",
        "Too few rows, aborting.",
        "ERROR: the grid is too coarse\nLast command: relax",
        "The fitter returned 2",
        "Caught SIGUSR1",
        "fit-cli: driver error: no device answers",
        "CRITICAL: the lease is over",
        "No checkpoint found, exiting.",
        "lua: fit.lua:3: bad argument\nstack traceback:\n\tfit.lua:3: in main chunk",
    ],
)
def test_an_echo_below_bad_news_proves_nothing(said):
    summary = summary_of(f"{UNCOUNTED}{said}\n{ECHO}All done\n")
    assert (summary["outcome"], summary["because"]["rule"]) == ("unfinished", "fatal-last-word")


@pytest.mark.parametrize(
    "log",
    [
        UNCOUNTED + "Could not plot the curve, skipping\n",
        UNCOUNTED + "Warning: unable to set the locale\n",
        UNCOUNTED + "error 0.031\n",
        UNCOUNTED + "Files not found: 3\n",
        UNCOUNTED + "40 passed, 0 failed\n",
        UNCOUNTED + "Failed samples: 2\n",
        UNCOUNTED + "Training complete\nrm: cannot remove 'scratch': Directory not empty\n",
        steps(99, 100) + "Could not plot the curve\n",
    ],
)
def test_an_echo_below_a_mere_complaint_counts(log):
    assert summary_of(log + ECHO)["outcome"] == "succeeded"


@pytest.mark.parametrize(
    "said",
    [
        "Evaluation finished",
        "Generated text:\nThe long road had an end.\nAll done.",
        "Finished shard 3, rc=0",
        "Return code: 0",
        "SETUP_EXIT=0",
        "Evaluation exit code: 0",
        "* Run finished. Uploading logs to Trackio (please wait...)",
        "Preparing the next shard\nDone.",
        "Shutting down background jobs, please wait a moment...\nDone!",
    ],
)
def test_a_closing_line_about_something_else_ends_nothing(said):
    assert summary_of(f"{UNCOUNTED}{said}\n")["outcome"] == "unfinished"


def test_a_traceback_in_json_counts_only_as_the_programs_own_error():
    def record(level):
        return json.dumps({"level": level, "text": traceback("OSError: no shard"), "n": 1}) + "\n"

    assert summary_of(record("ERROR") + ECHO)["cause"]["text"] == "OSError: no shard"
    assert summary_of(record("INFO"))["outcome"] == "unfinished"


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("torchrun returned 1", "exit_code"),
        ("TRAIN_EXIT=1", "exit_code"),
        ("RC=137", "host_oom"),
        ("   Exit Status:        271 (Linux Signal 15 SIGTERM Termination)", "cancelled"),
        ("88   fit   FAILED   2:0   00:10:02", "exit_code"),
        ("❌ Training failed (exit code: 2)", "exit_code"),
        ("Job finished. Status: FAILED", "exit_code"),
        ("Worker VllmWorkerProcess pid 72 died, exit code: -9", "host_oom"),
        ("[1]  + 7001 killed     python fit.py", "host_oom"),
        (
            "F0203 08:15:00.100000  70 client.h:80] The service detected fatal errors. A task died",
            "exception",
        ),
        (
            traceback("XlaRuntimeError: RESOURCE_EXHAUSTED: Error allocating device buffer"),
            "cuda_oom",
        ),
    ],
)
def test_the_kind_of_an_ending(said, kind):
    assert summary_of(f"{UNCOUNTED}{said}\n{ECHO}")["cause"]["kind"] == kind


@pytest.mark.parametrize(
    "log",
    [
        "#7 pushing manifest for index.example/fit:2@sha256:4be1 0.4s done",
        "INFO:    Build complete: fit.sif",
        "INFO[0012] Pushed index.example/fit@sha256:4be1",
        steps(1, 9) + "done training in 41.5 seconds",
        steps(1, 9) + "9 epochs completed in 0.120 hours.",
    ],
)
def test_a_tools_own_last_line_is_proof(log):
    assert summary_of(f"{log}\n")["because"]["rule"] == "tool-finished"


@pytest.mark.parametrize(
    "said",
    [
        "Restarting (attempt 2 of 5)...",
        "(TrainController pid=70) Attempting to start training worker group of size 4",
    ],
)
def test_a_restart_that_is_announced_undoes_the_crash(said):
    log = steps(1, 9) + traceback("KeyError: 8") + "Exit code: 1\n"
    assert summary_of(f"{log}{said}\n")["outcome"] == "unfinished"


@pytest.mark.parametrize(
    ("log", "outcome"),
    [
        (UNCOUNTED + "Terminated\n", "cancelled"),
        (UNCOUNTED + "^C\n", "cancelled"),
        ("Terminated\n" + UNCOUNTED, "unfinished"),
        (steps(1, 100) + "Terminated\n", "succeeded"),
        (UNCOUNTED + "Training complete\nTerminated\n", "succeeded"),
        ("ERROR: the engine is gone\nINFO:     Application shutdown complete.\n", "unfinished"),
    ],
)
def test_a_stop_with_no_name_counts_only_as_the_last_word(log, outcome):
    assert summary_of(log)["outcome"] == outcome


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (traceback("KeyError: 8"), "KeyError: 8"),
        (traceback("KeyError: 8", path="/jobs/score.py"), "ValueError: no rows"),
        (traceback("FileNotFoundError: best.pt"), "ValueError: no rows"),
    ],
    ids=["a rerun", "the next command", "a run that misses the first one's output"],
)
def test_of_two_crashes_in_one_file(second, cause):
    log = f"{traceback('ValueError: no rows')}Reading the rows\n{second}"
    assert summary_of(log)["cause"]["text"] == cause


def test_a_servers_shutdown_does_not_explain_its_exit():
    log = "ERROR: the engine is gone\nINFO:     Application shutdown complete.\nExit code: 1\n"
    assert summary_of(log)["cause"]["text"] == "ERROR: the engine is gone"


def test_the_workers_that_torchrun_stopped_are_no_cancel():
    log = traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ")
    log += "Failures:\n  rank      : 0 (local_rank: 0)\n  exitcode  : -15 (pid: 70)\n"
    log += "  rank      : 1 (local_rank: 1)\n  exitcode  : -6 (pid: 71)\n"
    summary = summary_of(log)
    assert (summary["outcome"], summary["cause"]["rank"]) == ("failed", 1)


def test_an_error_that_an_installer_quotes_is_its_builds():
    log = "  × Failed to build `fitter==2.0`\n"
    log += traceback("OSError: CUDA_HOME is not set", prefix=" " * 6, path="<string>")
    assert summary_of(log)["cause"]["kind"] == "install_failed"


def test_pbs_says_how_long_the_job_that_it_killed_ran():
    log = "=>> PBS: job killed: walltime 7231 exceeded limit 7200\n"
    assert summary_of(log)["elapsed_seconds"] == 7231


def test_spawn_names_the_rank():
    log = traceback("torch.multiprocessing.spawn.ProcessRaisedException: ")
    log += "\n-- Process 3 terminated with the following error:\n" + traceback("OSError: no shard")
    cause = summary_of(log)["cause"]
    assert (cause["text"], cause["rank"]) == ("OSError: no shard", 3)


@pytest.mark.parametrize(("stopped", "suspects"), [(73, [3]), (72, [])])
def test_torchruns_pids_show_a_last_rank_that_never_spoke(stopped, suspects):
    timeout = "RuntimeError: Timed out waiting 9000ms for recv operation to complete"
    log = "".join(traceback(timeout, prefix=f"[rank{rank}]: ") for rank in range(3))
    log += f"Sending process {stopped} closing signal SIGTERM\n"
    log += "failed (exitcode: 1) local_rank: 0 (pid: 70) of binary: python\nFailures:\n"
    for rank in (1, 2, 0):
        log += f"  rank      : {rank} (local_rank: {rank})\n  exitcode  : 1 (pid: 7{rank})\n"
    assert [each["rank"] for each in summary_of(log)["suspects"]] == suspects
