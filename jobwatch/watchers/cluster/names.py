"""How Slurm jobs and remote logs are named."""

import os
import re

from jobwatch.errors import UserError

SLURM = "slurm:"

_JOB_ID = re.compile(r"([1-9][0-9]{0,9})(?:_([0-9]{1,10}))?")
# As for scp, a slash before the first colon makes a name local. No part starts with a dash.
_REMOTE = re.compile(
    r"(?P<user>\w[\w.@\\-]*@)?(?:(?P<host>\w[\w.-]*)|\[(?P<address>[\w:.%]+)\]):(?!//)(?P<path>.*)",
    re.DOTALL,
)


def job_id(name: str) -> str | None:
    """`4123` or `4123_7`, if `name` stands for a Slurm job and not for a file."""
    found = _JOB_ID.fullmatch(name.removeprefix(SLURM))
    if not (found or name.startswith(SLURM)) or os.path.lexists(name):
        return None
    if not found:
        raise UserError(f"{name} is not a job id such as slurm:4123 or slurm:4123_7")
    return f"{found[1]}_{int(found[2])}" if found[2] else found[1]


def host_and_path(name: str) -> tuple[str, str] | None:
    """The two parts, if `name` stands for a file on another machine."""
    found = _REMOTE.fullmatch(name)
    if not found or name.startswith(SLURM) or os.path.lexists(name):
        return None
    return (found["user"] or "") + (found["host"] or found["address"]), found["path"]
