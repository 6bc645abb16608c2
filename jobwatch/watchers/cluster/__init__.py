"""Slurm jobs, logs on other machines, and live GPUs.

Every start of jobwatch imports this, so the modules that do the work load on first use.
"""

from collections.abc import Iterable

from jobwatch.watchers.cluster.names import SLURM, host_and_path, job_id
from jobwatch.watchers.source import Source


def claims(name: str) -> bool:
    """Whether `name` is `slurm:ID`, a bare job id or `host:path`, with no file of that name."""
    return bool(job_id(name) or host_and_path(name))


def look_up(names: Iterable[str]) -> None:
    """Ask Slurm about all the jobs among `names` at once, which spares a query for each."""
    if ids := [found for name in names if (found := job_id(name))]:
        from jobwatch.watchers.cluster.scheduler import shared_scheduler

        shared_scheduler().look_up(ids)


def expand(name: str) -> list[str]:
    """A name for each task of an array; any other name as it is."""
    return _array_tasks(name) or [name]


def names_many(name: str) -> bool:
    return bool(_array_tasks(name))


def queue_names() -> list[str]:
    """The user's running, pending and lately ended jobs. Only the first call waits for Slurm."""
    from jobwatch.watchers.cluster.scheduler import shared_scheduler

    return [SLURM + job.id for job in shared_scheduler().queue()]


def open_source(name: str, follow: bool) -> Source:
    """For a name that `claims` accepts. `ssh` may ask for a password, on the main thread only."""
    if remote := host_and_path(name):
        from jobwatch.watchers.cluster.remote_file import RemoteFile

        return RemoteFile(name, *remote, follow=follow)

    from jobwatch.watchers.cluster.job_source import JobSource
    from jobwatch.watchers.cluster.scheduler import shared_scheduler

    return JobSource(name, job_id(name) or name, shared_scheduler(), follow=follow)


def open_gpu_sampler(source: Source) -> Source:
    """What the GPUs of the job behind `source` are doing, as text for the same parsers.

    Call it where `open_source` is called. Trouble is never raised: it is the state's `notice`.
    """
    from jobwatch.watchers.cluster.gpus import AllocationSampler, LocalSampler, RemoteSampler

    if remote := host_and_path(source.name):
        return RemoteSampler(*remote)
    if job := job_id(source.name):
        return AllocationSampler(job)
    return LocalSampler(source.name)


def _array_tasks(name: str) -> list[str]:
    if not (job := job_id(name)):
        return []

    from jobwatch.watchers.cluster.scheduler import shared_scheduler

    return [SLURM + task.id for task in shared_scheduler().tasks_of(job)]
