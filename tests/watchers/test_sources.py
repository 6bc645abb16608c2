import os
from pathlib import Path

import pytest

from jobwatch.errors import UserError
from jobwatch.watchers.sources import expand, names_many, open_source
from support.sources import Copy


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("logs/older")
    os.mkdir("empty")
    os.mkfifo("logs/fifo")
    others = [".hidden.log", "train.py", "job.sbatch", "model.safetensors", "core.77", "all.tar.gz"]
    for name in ["job-10.out", "job-9.out", "job.o4123", "old.log.gz", "older/a.out", *others]:
        Path("logs", name).write_text("text\n")


def test_a_folder_stands_for_the_logs_in_it_in_natural_order():
    assert expand(["logs"]) == [
        "logs/job-9.out",
        "logs/job-10.out",
        "logs/job.o4123",
        "logs/old.log.gz",
    ]


def test_a_glob_finds_new_logs_when_asked_again():
    assert expand(["logs/*.err"]) == []
    Path("logs/job.err").touch()
    assert expand(["logs/*.err"]) == ["logs/job.err"]


def test_a_double_star_looks_in_every_folder_and_no_log_is_named_twice():
    found = expand(["logs/job-10.out", "logs/**/*.out"])
    assert found == ["logs/job-10.out", "logs/job-9.out", "logs/older/a.out"]


def test_what_matches_nothing_gives_no_names_but_a_file_may_come_later():
    assert expand(["empty", "later/", "later.log", "-"]) == ["later.log", "-"]


@pytest.mark.parametrize(
    "name", ["4123", "slurm:7", "host:job.log", "job[1].log", "*", "a b\n\udcff"]
)
def test_a_file_that_exists_wins_over_any_other_reading(name):
    Path(name).write_text("the file\n")
    assert (expand([name]), names_many([name])) == ([name], False)
    assert Copy(open_source(name, follow=False)).update().data == b"the file\n"


@pytest.mark.parametrize(
    ("names", "many"),
    [
        (["logs"], True),
        (["empty"], True),
        (["logs/*.gz"], True),
        (["*.nothing"], True),
        (["a.log", "b.log"], True),
        (["later.log"], False),
        (["-"], False),
    ],
)
def test_folders_globs_and_several_names_call_for_a_list(names, many):
    assert names_many(names) == many


@pytest.mark.parametrize(
    ("name", "cause"), [("logs", "is a folder"), ("/dev/zero", "is a device"), ("", "empty")]
)
def test_what_is_no_file_is_refused(name, cause):
    with pytest.raises(UserError, match=cause):
        open_source(name, follow=True)
