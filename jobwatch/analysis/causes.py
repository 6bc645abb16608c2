"""Each kind of failure in plain words."""

_TITLES = {
    "cuda_oom": "Out of GPU memory",
    "host_oom": "Out of host memory",
    "time_limit": "Hit its time limit",
    "preempted": "Preempted",
    "cancelled": "Cancelled",
    "node_failure": "A node failed",
    "gpu_fault": "GPU fault",
    "nccl": "Ranks lost each other",
    "nan_loss": "The loss turned NaN",
    "segfault": "Crashed in native code",
    "disk_full": "Out of disk space",
    "import_error": "An import failed",
    "install_failed": "An install failed",
    "download_failed": "A download failed",
    "exception": "Uncaught exception",
    "exit_code": "Exited with an error",
}
KINDS = tuple(_TITLES)


def title(kind: str) -> str:
    return _TITLES.get(kind, kind.replace("_", " ").capitalize())
