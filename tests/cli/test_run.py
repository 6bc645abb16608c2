import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from support.logs import JOBWATCH, jobwatch
from support.slow_index import SlowIndex
from support.sources import eventually
from support.terminal import Terminal, heed_signals

RUN = [*JOBWATCH, "run"]
HANDED_OVER = "has your keys now"
SLEEPS = "import os, time; print('pid', os.getpid(), 'asleep', flush=True); time.sleep(120)"
ASLEEP = re.compile(r"pid (\d+) asleep")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def python(program):
    return ["--", sys.executable, "-c", program]


def events_of(recording):
    return [json.loads(line) for line in Path(recording).read_text().splitlines()[1:]]


def summary_of_file(path):
    return json.loads(jobwatch("summary", "--json", path).stdout)


def sleeper_in(terminal):
    return psutil.Process(int(terminal.wait_for(ASLEEP)[1]))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def leave_the_dashboard(terminal):
    terminal.send("q")
    terminal.wait_for(HANDED_OVER)
    terminal.wait_until(lambda: not terminal.restored and not terminal.on_alternate_screen)


class TestWithNoTerminal:
    def test_input_output_and_exit_status_pass_through_unchanged(self):
        data = bytes(range(256)) * 1_000
        ran = jobwatch("run", "--", "sh", "-c", "cat; exit 7", input=data, text=False)
        assert (ran.returncode, ran.stdout, ran.stderr) == (7, data, b"")

    def test_the_command_still_draws_for_a_terminal(self):
        assert (
            jobwatch("run", *python("import os; print(os.isatty(1), os.isatty(2))")).stdout
            == "True True\n"
        )

    def test_the_flags_after_the_command_are_its_own(self):
        assert jobwatch("run", "echo", "--force", "--", "x").stdout == "--force -- x\n"

    @pytest.mark.parametrize(
        "number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGHUP]
    )
    def test_a_signal_reaches_the_command(self, number):
        program = f"import signal, sys; signal.signal({number}, lambda *_: sys.exit(42)); {SLEEPS}"
        with subprocess.Popen(
            [*RUN, *python(program)],
            stdout=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=heed_signals,
        ) as process:
            process.stdout.readline()
            process.send_signal(number)
            assert process.wait(60) == 42

    @pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
    def test_death_by_a_signal_is_passed_on(self, number):
        assert jobwatch("run", "--", "sh", "-c", f"kill -{number} $$").returncode == -number

    def test_head_ends_the_command_as_it_would_alone(self):
        with subprocess.Popen([*RUN, "--", "yes"], stdout=subprocess.PIPE) as process:
            assert process.stdout.readline() == b"y\n"
            process.stdout.close()
            assert process.wait(60) == -signal.SIGPIPE

    def test_a_process_left_in_the_background_is_not_waited_for(self):
        left = psutil.Process(int(jobwatch("run", "--", "sh", "-c", "sleep 600 & echo $!").stdout))
        assert not is_gone(left)
        left.kill()

    def test_under_nohup_the_command_outlives_the_connection(self):
        script = "echo began; until [ -e go ]; do sleep 0.05; done; echo survived"
        with Terminal(["nohup", *RUN, "--", "sh", "-c", script]) as terminal:
            out = Path("nohup.out")
            eventually(lambda: out.exists() and out.read_text())
            terminal.hang_up()
            os.killpg(terminal.process.pid, signal.SIGHUP)
            Path("go").touch()
            assert terminal.wait_exit() == 0
        assert out.read_text() == "began\nsurvived\n"

    @pytest.mark.parametrize(
        ("arguments", "status", "cause"),
        [
            ([], 2, "name a command"),
            (["--", "no-such-program"], 127, "cannot run no-such-program"),
            (["--", "/"], 126, "Permission denied"),
            (["--record", "no/folder.cast", "--", "true"], 2, "cannot write no/folder.cast"),
        ],
    )
    def test_a_wrong_call_gets_one_line(self, arguments, status, cause):
        ran = jobwatch("run", *arguments)
        assert (ran.returncode, ran.stderr.count("\n")) == (status, 1)
        assert cause in ran.stderr


class TestRecording:
    def test_it_is_asciicast_with_the_exit_status(self):
        program = r"import os, time; os.write(1, b'\xe2\x96'); time.sleep(.1); os.write(1, b'\x88 caf\xe9\n'); exit(3)"
        assert jobwatch("run", "--record", "a.cast", *python(program), text=False).returncode == 3
        *output, (_, code, status) = events_of("a.cast")
        assert "".join(text for _, _, text in output) == "█ café\r\n"
        assert (code, status) == ("x", "3")
        assert summary_of_file("a.cast")["outcome"] == "failed"

    @pytest.mark.skipif(not shutil.which("asciinema"), reason="asciinema is not installed")
    def test_asciinema_plays_it(self):
        jobwatch("run", "--record", "a.cast", "--", "printf", r"one\ntwo\n")
        with Terminal(["asciinema", "play", "a.cast"]) as terminal:
            assert terminal.wait_exit() == 0
            assert terminal.text().strip() == "one\ntwo"

    def test_it_overwrites_only_when_asked(self):
        Path("a.cast").write_text("precious\n" * 99)
        refused = jobwatch("run", "--record", "a.cast", "--", "touch", "ran")
        assert (refused.returncode, os.path.exists("ran")) == (2, False)
        assert "--force" in refused.stderr
        jobwatch("run", "--record", "a.cast", "--force", "--", "no-such-program")
        assert Path("a.cast").read_text() == "precious\n" * 99
        jobwatch("run", "--record", "a.cast", "--force", "--", "true")
        assert [event[1:] for event in events_of("a.cast")] == [["x", "0"]]

    def test_a_command_that_cannot_start_leaves_no_recording(self):
        jobwatch("run", "--record", "a.cast", "--", "no-such-program")
        assert not os.path.exists("a.cast")

    def test_it_opens_after_kill_9(self):
        program = f"print(' 40%|████      | 4/10 [00:04<00:06,  1.00it/s]'); {SLEEPS}"
        argv = [*RUN, "--record", "a.cast", *python(program)]
        with subprocess.Popen(argv, stdout=subprocess.PIPE, start_new_session=True) as process:
            process.stdout.readline()
            os.killpg(process.pid, signal.SIGKILL)
        summary = summary_of_file("a.cast")
        assert (summary["bars"][0]["done"], summary["outcome"]) == (4, "unfinished")

    def test_a_full_disk_costs_the_recording_its_end_and_the_job_nothing(self):
        script = 'ulimit -f 64; exec "$@"'
        argv = ["sh", "-c", script, "sh", *RUN, "--record", "a.cast", "--", "seq", "100000"]
        ran = subprocess.run(argv, capture_output=True, text=True, timeout=60)
        assert (ran.returncode, ran.stdout.split()[-1]) == (0, "100000")
        assert "a.cast is cut short: File too large" in ran.stderr
        assert events_of("a.cast")[0][2].startswith("1\r\n2\r\n")


class TestOnATerminal:
    def test_the_summary_stays_and_names_the_full_output(self):
        script = "seq 100; echo 'Traceback (most recent call last):'; echo 'KeyError: 12'; exit 5"
        with Terminal([*RUN, "--", "sh", "-c", script], size=(200, 40)) as terminal:
            assert terminal.wait_exit() == 5
            assert terminal.restored
            assert re.search(r"^100$.*failed", terminal.text(), re.M | re.S)
            log = Path(terminal.wait_for(re.compile(r"full output is in (\S+)"))[1])
        assert log.read_text().startswith("1\n2\n3\n")
        assert (log.parent.name, log.stat().st_mode & 0o777) == ("runs", 0o600)

    def test_old_logs_are_cleared_away_and_nothing_else(self):
        runs = Path(os.environ["XDG_STATE_HOME"], "jobwatch", "runs")
        runs.mkdir(parents=True)
        days = {"20200101-000000-pip-1.log": 15, "20200101-000000-pip-2.log": 13, "mine.log": 99}
        for name, age in days.items():
            (runs / name).touch()
            os.utime(runs / name, (0, time.time() - age * 86_400))
        with Terminal([*RUN, "--", "true"]) as terminal:
            terminal.wait_exit()
        assert [(runs / name).exists() for name in days] == [False, True, True]

    def test_the_output_is_saved_elsewhere_if_the_home_folder_refuses(self, tmp_path):
        env = {"XDG_STATE_HOME": os.devnull, "TMPDIR": tmp_path}
        with Terminal([*RUN, "--", "echo", "kept"], env=env) as terminal:
            assert terminal.wait_exit() == 0
        assert [log.read_text() for log in tmp_path.glob("jobwatch-*.log")] == ["kept\n"]

    def test_after_leaving_a_prompt_can_be_answered_and_the_size_follows(self):
        program = (
            "import os; name = input('Who' + '? '); print('hello', name, *os.get_terminal_size())"
        )
        with Terminal([*RUN, *python(program)]) as terminal:
            terminal.wait_for("Who?")
            assert terminal.on_alternate_screen
            terminal.resize(100, 30)
            leave_the_dashboard(terminal)
            terminal.wait_for("Who?")
            terminal.send("Ada\r")
            terminal.wait_for("hello Ada 100 30")
            assert terminal.wait_exit() == 0
            assert terminal.restored

    def test_piped_input_goes_to_the_command_and_keys_to_the_dashboard(self):
        program = f"print(input().upper()); {SLEEPS}"
        with Terminal([*RUN, *python(program)], stdin=subprocess.PIPE) as terminal:
            with terminal.process.stdin as pipe:
                pipe.write(b"quiet words\n")
            terminal.wait_for("QUIET WORDS")
            leave_the_dashboard(terminal)

    def test_the_first_ctrl_c_leaves_the_dashboard_and_the_second_interrupts(self):
        with Terminal([*RUN, *python(SLEEPS)]) as terminal:
            sleeper = sleeper_in(terminal)
            terminal.send("\x03")
            terminal.wait_for(HANDED_OVER)
            assert not is_gone(sleeper)
            terminal.send("\x03")
            assert terminal.wait_exit() == -signal.SIGINT
            assert terminal.restored

    def test_ctrl_z_suspends_the_command_and_fg_resumes_it(self):
        shell = ["bash", "--norc", "-i", "-s", *RUN, *python(SLEEPS)]
        with Terminal(shell, env={"HISTFILE": ""}) as terminal:
            terminal.send('"$@"\r')
            sleeper = sleeper_in(terminal)
            leave_the_dashboard(terminal)
            terminal.send("\x1a")
            terminal.wait_for("Stopped")
            terminal.wait_until(lambda: sleeper.status() == psutil.STATUS_STOPPED)
            terminal.send("fg\r")
            terminal.wait_until(lambda: sleeper.status() != psutil.STATUS_STOPPED)
            terminal.send("\x03")
            terminal.wait_for("full output")

    def test_a_signal_reaches_the_command_under_the_dashboard(self):
        program = f"import signal, sys; signal.signal(15, lambda *_: sys.exit(42)); {SLEEPS}"
        with Terminal([*RUN, *python(program)]) as terminal:
            sleeper_in(terminal)
            terminal.process.terminate()
            assert terminal.wait_exit() == 42
            assert terminal.restored

    def test_a_fault_in_the_dashboard_does_not_harm_the_job(self):
        broken = "import sys, jobwatch.cli as c, jobwatch.tui.launch as l; l.show_job = None; sys.exit(c.main())"
        argv = [sys.executable, "-c", broken, "run", *python("print(input('Who' + '? ') * 2)")]
        with Terminal(argv) as terminal:
            terminal.wait_for("Who?")
            assert "the dashboard failed" in terminal.text()
            terminal.send("ha\r")
            terminal.wait_for("haha")
            assert terminal.wait_exit() == 0

    @pytest.mark.parametrize("left", [False, True], ids=["dashboard", "passing through"])
    def test_a_dropped_connection_hangs_the_command_up_and_leaves_nothing(self, left):
        with Terminal([*RUN, "--record", "a.cast", *python(SLEEPS)]) as terminal:
            sleeper = sleeper_in(terminal)
            if left:
                leave_the_dashboard(terminal)
            terminal.hang_up()
            terminal.wait_exit()
        eventually(lambda: is_gone(sleeper))
        assert events_of("a.cast")[-1][1:] == ["x", str(-signal.SIGHUP)]

    def test_a_command_that_ignores_the_hang_up_goes_on_without_us(self):
        program = f"import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN); {SLEEPS}"
        with Terminal([*RUN, *python(program)]) as terminal:
            sleeper = sleeper_in(terminal)
            terminal.hang_up()
            terminal.wait_exit()
        assert not is_gone(sleeper)
        sleeper.kill()

    def test_a_real_pip_download_moves_on_the_screen_and_replays_to_the_same_summary(self):
        pytest.importorskip("pip")
        with SlowIndex("heavy", size=4_000_000) as index:
            pip = [sys.executable, "-m", "pip", "--isolated", "download", "--no-cache-dir"]
            pip += ["--disable-pip-version-check", "--index-url", index.url, "heavy"]
            argv = [*RUN, "--record", "pip.cast", "--", *pip]
            env = {"PIP_CONFIG_FILE": os.devnull, "no_proxy": "*"}
            with Terminal(argv, size=(120, 40), env=env) as terminal:
                for megabytes in (1, 2):
                    index.send_up_to(megabytes * 10**6 + 400_000)
                    terminal.wait_for(re.compile(rf"heavy 1\.0 +━.* {megabytes}\.\d\D+4\.0 MB"))
                    assert terminal.on_alternate_screen
                index.send_up_to(10**9)
                assert terminal.wait_exit() == 0
                live = terminal.text()
        with Terminal([*JOBWATCH, "summary", "pip.cast"], size=(120, 40)) as terminal:
            terminal.wait_exit()
            heading, _, report = terminal.text().strip().partition("\n")
        assert "succeeded" in heading
        assert "4.0 MB" in report
        assert report in live
