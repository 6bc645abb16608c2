"""Pieces of logs of jobs that fail, or only look as if they did."""


def traceback(raised, *, function="<module>", prefix="", path="/jobs/fit.py"):
    """Uncaught by default; with another `function`, one that was caught there and printed."""
    lines = [
        "Traceback (most recent call last):",
        f'  File "{path}", line 9, in {function}',
        "    fit()",
        '  File "/jobs/model.py", line 41, in step',
        "    return self.net(batch)",
        '  File "/env/lib/python3.11/site-packages/torch/nn/module.py", line 1750, in _call_impl',
        "    return forward(*args)",
        raised,
    ]
    return "".join(f"{prefix}{line}\n" for line in lines)


def steps(first, last, *, total=100, loss="2.5"):
    return "".join(f"step {step}/{total} loss={loss}\n" for step in range(first, last + 1))


def frames(first, last, *, total=100, label="embed", seconds_each=1):
    def frame(done):
        minutes, seconds = divmod(done * seconds_each, 60)
        return f"\r{label}: {100 * done // total:3}%|#  | {done}/{total} [{minutes:02}:{seconds:02}<00:09,  1.00it/s]"

    return "".join(map(frame, range(first, last + 1)))


def slurm_banner(reason="", what="JOB 88"):
    return f"slurmstepd: error: *** {what} ON gpu12 CANCELLED AT 2026-02-03T08:15:00 {reason}{' ' * bool(reason)}***\n"


def torchrun_exit(status):
    return f"E0203 08:15:00.100000 70 torch/distributed/elastic/multiprocessing/api.py:869] failed (exitcode: {status}) local_rank: 0 (pid: 72) of binary: python\n"


OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 1 has a total capacity of 44.00 GiB of which 512.00 MiB is free."
CRASH = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nKeyError: 7\n'
LOST_PEER = "RuntimeError: Connection closed by peer [10.1.1.8]:7000"
DURING = "\nDuring handling of the above exception, another exception occurred:\n\n"
CAUSED = "\nThe above exception was the direct cause of the following exception:\n\n"
