import os
import random
import shutil
import signal
import time

import psutil
import pytest

from jobwatch.errors import UserError
from jobwatch.watchers.ssh.link import LinkError, RemoteShell, Retries
from support.cluster import (
    JOBWATCH,
    content,
    jobwatch,
    refusal,
    state_when,
    summaries,
    wait_until_gone,
)
from support.crashes import CRASH
from support.services import until
from support.terminal import Terminal


@pytest.fixture
def log(sshd):
    (sshd.home / "job.log").write_text("one\n")
    return sshd.home / "job.log"


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def test_a_summary_is_that_of_the_local_file(log):
    log.write_text("step\n" * 1_000_000 + CRASH)
    os.utime(log, (0, time.time() - 3600))
    remote, local = summaries(f"head:{log}", log)
    assert remote["quiet_seconds"] == pytest.approx(3600, abs=120)
    differing = {"source": None, "quiet_seconds": None}
    assert remote | differing == local | differing


def test_a_link_cut_midway_loses_and_doubles_nothing(sshd, log, opened):
    data = random.Random(1).randbytes(7_000_000)
    log.write_bytes(data[:6_000_000])
    sshd.relay.cut_after = 3_000_000
    source = opened(f"head:{log}")
    state_when(source, lambda state: state.caught_up)
    assert sshd.relay.cut_after is None

    sshd.relay.down = True
    sshd.relay.cut()
    state_when(source, lambda state: "reconnecting" in (state.notice or ""))
    append(log, data[6_000_000:])
    sshd.relay.down = False
    state = state_when(source, lambda state: state.size >= len(data) and not state.notice)
    assert content(source) == data and state.generation == 0


def test_a_summary_fails_rather_than_report_on_half_a_log(sshd, log, opened, monkeypatch):
    monkeypatch.setattr("jobwatch.watchers.ssh.remote_file._LONGEST_PAUSE", 0.05)
    log.write_bytes(b"step\n" * 1_000_000)
    sshd.relay.cut_after = 3_000_000
    source = opened(f"head:{log}", follow=False)
    sshd.relay.down = True
    with pytest.raises(UserError, match="head"):
        state_when(source, lambda state: state.caught_up)


@pytest.mark.parametrize(
    ("before", "after"),
    [("one\n", ""), ("one\n", "two\nthree\n"), ("a" + "\n" * 9_000, "b" + "\n" * 9_001)],
    ids=["emptied", "outgrown", "only its start differs"],
)
def test_a_rewritten_file_starts_anew(log, opened, before, after):
    log.write_text(before)
    source = opened(f"head:{log}")
    until(lambda: content(source) == before.encode())
    log.with_suffix(".new").write_text(after)
    log.with_suffix(".new").replace(log)
    state = state_when(source, lambda state: state.generation and state.caught_up)
    assert content(source) == after.encode() and "replaced" in state.notice


def test_nuls_are_held_back_until_they_are_filled_in(log, opened):
    log.write_bytes(b"one\n" + bytes(10) + b"end\n")
    source = opened(f"head:{log}")
    assert state_when(source, lambda state: state.caught_up).size == 4
    with log.open("r+b") as file:
        file.write(b"one\nthe middle")
    until(lambda: content(source) == b"one\nthe middleend\n")
    assert source.poll().generation == 0


def test_a_missing_file_is_waited_for(sshd):
    with Terminal([*JOBWATCH, "tail", "--plain", "head:~/later.log"], size=(200, 50)) as terminal:
        terminal.wait_for("waiting for the file to appear")
        (sshd.home / "later.log").write_text(CRASH)
        terminal.wait_for("KeyError: 7")


def test_what_cannot_be_read_is_one_line(sshd):
    assert refusal("summary", "head:~/no.log").endswith("no.log: No such file or directory")
    assert "it is a folder" in refusal("wait", "head:~")
    assert "not a regular file" in refusal("summary", "head:/dev/zero")
    sshd.relay.down = True
    assert "cannot reach head" in refusal("wait", "head:~/job.log")


def test_odd_names_and_a_chatty_login_do_no_harm(sshd):
    (sshd.home / ".bashrc").write_text("printf 'Welcome to the cluster'; echo 'quota low' >&2\n")
    names = ["it's a $HOME `id` *.log", "-n", "a;b\nc {d} é\\"]
    for size, name in enumerate(names, 1):
        (sshd.home / name).write_text("\n" * size)
    assert [it["bytes"] for it in summaries(*(f"head:~/{name}" for name in names))] == [1, 2, 3]


def test_the_logs_of_one_host_share_a_connection(sshd, log, opened):
    before = sshd.relay.connections
    first, second = opened(f"head:{log}"), opened("head:~/job.log")
    first.close()
    append(log, b"two\n")
    until(lambda: content(second) == b"one\ntwo\n")
    assert sshd.relay.connections == before + 1


def test_a_prompt_works_at_the_start_and_never_comes_again(sshd, log):
    log.write_text(CRASH)
    with Terminal([*JOBWATCH, "tail", "--plain", f"locked:{log}"], size=(250, 50)) as terminal:
        terminal.wait_for("Enter passphrase")
        terminal.send(f"{sshd.PASSPHRASE}\n")
        terminal.wait_for("KeyError: 7")
        sshd.relay.cut()
        terminal.wait_for("start jobwatch again")
        assert terminal.raw.count(b"Enter passphrase") == 1


@pytest.mark.parametrize("end", [signal.SIGHUP, signal.SIGKILL])
def test_nothing_stays_behind_on_either_side(sshd, log, end):
    log.write_text(CRASH)
    with Terminal([*JOBWATCH, "tail", "--plain", f"head:{log}"], size=(200, 50)) as terminal:
        terminal.wait_for("KeyError: 7")
        near = psutil.Process(terminal.process.pid).children(recursive=True)
        far = psutil.Process(sshd.process.pid).children(recursive=True)
        assert near and far
        terminal.process.send_signal(end)
        wait_until_gone(*near, *far)


def test_wait_ends_with_the_remote_job(log):
    log.write_text(CRASH)
    os.utime(log, (0, time.time() - 3600))
    assert jobwatch("wait", f"head:{log}").returncode == 1


def test_too_many_keys_is_a_refusal_and_is_not_tried_again_soon(sshd):
    with pytest.raises(LinkError, match="Too many authentication failures") as refused:
        RemoteShell("crowded", prompts=False)
    assert Retries().pause_after(refused.value) >= 300


@pytest.mark.parametrize("prompts", [True, False])
def test_a_login_that_runs_another_shell_is_given_up(sshd, monkeypatch, prompts):
    monkeypatch.setattr("jobwatch.watchers.ssh.link._SHELL_START", 0.5)
    # fish runs nothing until its input ends.
    (sshd.home / ".bashrc").write_text(f"exec {shutil.which('fish') or 'sort'}\n")
    with pytest.raises(LinkError, match=r"logged in, but .* such as fish"):
        RemoteShell("head", prompts=prompts)
