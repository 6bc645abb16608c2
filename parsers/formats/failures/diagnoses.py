"""What an error's message says about its kind, wherever the message stands."""

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.model.endings import Failed, GpuMemory, ProcessState, Role
from jobwatch.model.kinds import Kind
from jobwatch.parsers.values import to_bytes
from jobwatch.repeats import repeated_nearby


class Diagnosis(Struct, frozen=True):
    kind: Kind
    words: tuple[str, ...]
    """A message that holds any of these is of this kind."""
    example: str
    advice: str
    role: Role = Role.ERROR


# The first that fits is taken, so the particular come before the general.
DIAGNOSES = (
    Diagnosis(
        Kind.HOST_OOM,
        ("DefaultCPUAllocator", "std::bad_alloc", "Cannot allocate memory", "_ArrayMemoryError", "node running low on memory", "ArrowMemoryError"),
        "RuntimeError: [enforce fail at alloc_cpu.cpp:117] err == 0. DefaultCPUAllocator: can't allocate memory: you tried to allocate 98000000000 bytes.",
        "Ask for more host memory, or hold less of the data in RAM at once.",
    ),
    Diagnosis(
        Kind.CUDA_OOM,
        ("No available memory for the cache blocks", "larger than the available KV cache", "can be stored in KV cache", "less than desired GPU memory utilization", "Free memory on device", "increase --mem-fraction-static"),
        "ValueError: No available memory for the cache blocks. Try increasing `gpu_memory_utilization` when initializing the engine.",
        "Lower max_model_len, change gpu_memory_utilization, or spread the model over more GPUs.",
    ),
    Diagnosis(
        Kind.CUDA_OOM,
        (
            *("CUDA out of memory", "HIP out of memory", "XPU out of memory", "NPU out of memory", "backend out of memory"),
            *("error: out of memory", "Error: out of memory", "failed: out of memory", "'out of memory'", "OUT_OF_MEMORY", "_STATUS_ALLOC_FAILED"),
            *("RESOURCE_EXHAUSTED: Out of memory", "RESOURCE_EXHAUSTED: Failed to allocate", "RESOURCE_EXHAUSTED: Error allocating", "out of memory in memory space", "OOM when allocating", "ResourceExhaustedError", "OutOfMemoryError", "cudaErrorMemoryAllocation"),
        ),
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 1 has a total capacity of 44.00 GiB of which 512.00 MiB is free.",
        "Lower the batch size or sequence length, or turn on gradient checkpointing.",
    ),
    Diagnosis(
        Kind.HOST_OOM,
        ("insufficient shared memory", "out of shared memory", "killed by signal: Bus error", "unable to write to file </torch_"),
        "RuntimeError: DataLoader worker (pid 77) is killed by signal: Bus error. It is possible that dataloader's workers are out of shared memory.",
        "Enlarge /dev/shm (docker's --shm-size), or use fewer DataLoader workers.",
    ),
    Diagnosis(
        Kind.HOST_OOM,
        ("killed by signal: Killed", "MemoryError", "Signals.SIGKILL"),
        "RuntimeError: DataLoader worker (pid 77) is killed by signal: Killed.",
        "The host probably ran out of memory: ask for more, or use fewer workers.",
    ),
    Diagnosis(
        Kind.DISK_FULL,
        ("No space left on device", "Disk quota exceeded", "Not enough disk space", "database or disk is full", "no space left on device", "StorageFull", "QuotaExceeded"),
        "OSError: [Errno 122] Disk quota exceeded: 'runs/7/model.bin'",
        "Free some space, or move the output and the caches (HF_HOME, TMPDIR) to a larger disk.",
    ),
    Diagnosis(
        Kind.DISK_FULL,
        ("PytorchStreamWriter failed writing", "unexpected pos "),
        "RuntimeError: [enforce fail at inline_container.cc:603] . unexpected pos 4096 vs 3968",
        "torch.save could not write: check the free space and your quota where it saves.",
    ),
    Diagnosis(
        Kind.GPU_FAULT,
        ("uncorrectable ECC error", "uncorrectable NVLink error", "peer GPU memory over nvlink", "fallen off the bus", "GPU is lost", "GPU Hang", "busy or unavailable"),
        "RuntimeError: CUDA error: uncorrectable ECC error encountered",
        "This is the hardware: run again on another node, and tell the cluster's staff.",
    ),
    Diagnosis(
        Kind.EXCEPTION,
        ("device-side assert triggered",),
        "RuntimeError: CUDA error: device-side assert triggered",
        "An index or label is probably out of range: CUDA_LAUNCH_BLOCKING=1 shows the real line.",
    ),
    Diagnosis(
        Kind.GPU_FAULT,
        ("illegal memory access", "unspecified launch failure", "CUDA error: unknown error", "error: misaligned address", "illegal instruction was encountered", "Memory access fault by GPU", "CUDA_ERROR_ILLEGAL_ADDRESS", "CUDA_ERROR_LAUNCH_FAILED"),
        "torch.AcceleratorError: CUDA error: an illegal memory access was encountered",
        "Run with CUDA_LAUNCH_BLOCKING=1 to find the kernel; if only one node does it, suspect the node.",
    ),
    Diagnosis(
        Kind.EXCEPTION,
        ("no kernel image is available", "driver on your system is too old", "driver version is insufficient"),
        "RuntimeError: CUDA error: no kernel image is available for execution on the device",
        "Install a build that matches this GPU and its driver.",
    ),
    Diagnosis(
        Kind.EXCEPTION,
        ("No CUDA GPUs are available", "Found no NVIDIA driver", "invalid device ordinal", "No HIP GPUs are available"),
        "RuntimeError: No CUDA GPUs are available",
        "Check that the job was given its GPUs, and what CUDA_VISIBLE_DEVICES holds.",
    ),
    Diagnosis(
        Kind.NAN_LOSS,
        ("loss scale already at minimum", "Minimum loss scale reached", "found NaN in", "NaN loss", "nan loss", "oss is nan", "oss is NaN", "oss became NaN", "returned nan values", "is non-finite", "on-finite loss", "oss became infinite or NaN", "NaN detected in loss"),
        "Exception: Current loss scale already at minimum - cannot decrease scale anymore. Exiting run.",
        "Lower the learning rate, clip gradients, or train in bf16 rather than fp16.",
    ),
    Diagnosis(
        Kind.EXCEPTION,
        ("not positive-definite",),
        "torch._C._LinAlgError: linalg.cholesky: The factorization could not be completed because the input is not positive-definite",
        "Use more calibration samples, or more damping.",
    ),
    Diagnosis(
        Kind.IMPORT_ERROR,
        ("undefined symbol", "cannot open shared object file", "GLIBC_", "GLIBCXX_"),
        "ImportError: fused_ops.so: undefined symbol: _ZN3c104cuda9SetDeviceEi",
        "A compiled package does not match what is installed: rebuild it, or load the right modules.",
    ),
    Diagnosis(
        Kind.IMPORT_ERROR,
        ("No module named", "ModuleNotFoundError", "PackageNotFoundError", "DistributionNotFound"),
        "ModuleNotFoundError: No module named 'einops'",
        "Install it, or check that the job activates the right environment.",
    ),
    Diagnosis(
        Kind.IMPORT_ERROR,
        ("ImportError", "Error: Failed to import"),
        "ImportError: cannot import name 'Cache' from 'transformers'",
        "Two packages' versions probably do not match: pin the ones that the code was written for.",
    ),
    Diagnosis(
        Kind.DOWNLOAD_FAILED,
        ("GatedRepoError", "gated repo", "RepositoryNotFoundError", "401 Client Error", "403 Client Error"),
        "huggingface_hub.errors.GatedRepoError: 403 Client Error. Cannot access gated repo",
        "Check the repository's name, your access to it, and that the job sees your token.",
    ),
    Diagnosis(
        Kind.DOWNLOAD_FAILED,
        ("HfHubHTTPError", "EntryNotFoundError", "couldn't connect to 'http", "HTTPSConnectionPool", "urllib.error.", "IncompleteRead", "ChunkedEncodingError", "CAS service error", "for url: https://huggingface"),
        "requests.exceptions.ConnectionError: HTTPSConnectionPool(host='hub.example', port=443): Max retries exceeded",
        "Compute nodes often have no internet: fetch the files beforehand, or try again.",
    ),
    Diagnosis(
        Kind.EXCEPTION,
        ("ddress already in use", "EADDRINUSE"),
        "torch.distributed.DistNetworkError: The server socket has failed to listen on any local network address. port: 29500, name: EADDRINUSE",
        "Another process has the port: choose another, as with --master_port.",
    ),
    Diagnosis(
        Kind.EXCEPTION,
        ("Too many open files",),
        "OSError: [Errno 24] Too many open files",
        "Raise `ulimit -n`, or use fewer DataLoader workers.",
    ),
    Diagnosis(
        Kind.EXCEPTION,
        ("Stale file handle",),
        "OSError: [Errno 116] Stale file handle",
        "A file on the shared disk was replaced while in use: give each job its own cache.",
    ),
    Diagnosis(
        Kind.SEGFAULT,
        ("killed by signal: Segmentation fault", "signal SIGSEGV", "Signals.SIGSEGV"),
        "torch.multiprocessing.spawn.ProcessExitedException: process 1 terminated with signal SIGSEGV",
        "Run with PYTHONFAULTHANDLER=1 to see where, and check that compiled packages match.",
    ),
    Diagnosis(
        Kind.CANCELLED,
        ("KeyboardInterrupt",),
        "KeyboardInterrupt",
        "Someone pressed Ctrl-C, or sent SIGINT.",
    ),
    Diagnosis(
        Kind.CANCELLED,
        ("SignalException", "killed by signal: Terminated", "SIGTERMException"),
        "torch.distributed.elastic.multiprocessing.api.SignalException: Process 77 got signal: 1",
        "A signal from outside stopped it; signal 1 is a closed terminal, which tmux prevents.",
        Role.EXIT,
    ),
    Diagnosis(
        Kind.NCCL,
        ("collective operation timeout", "watchdog got stuck", "Timed out waiting", "Socket Timeout", "DistStoreError", "RendezvousTimeoutError", "client socket has timed out", "wait timeout after", "failed to pass monitoredBarrier", "reached monitoredBarrier, but", "timed out in monitoredBarrier"),
        "torch.distributed.DistStoreError: Timed out after 901 seconds waiting for clients. 3/4 clients joined.",
        "Some rank hung, died or was slow: look at the ranks that did not report this.",
        Role.SYMPTOM,
    ),
    Diagnosis(
        Kind.NCCL,
        (
            *("NCCL error", "NCCL Error", "NCCL communicator was aborted", "ncclRemoteError", "ncclSystemError", "ncclInternalError", "ncclUnhandledCudaError"),
            *("DistBackendError", "DistNetworkError", "RendezvousConnectionError", "RendezvousClosedError", "Connection closed by peer", "gloo/transport", "Gloo connectFullMesh"),
        ),
        "RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.1.1.8]:7000",
        "Look for the rank or node that went first; NCCL_DEBUG=INFO shows faults of the network.",
        Role.SYMPTOM,
    ),
    Diagnosis(
        Kind.EXIT_CODE,
        ("ChildFailedError", "ProcessExitedException"),
        "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:",
        "A worker failed without a word here: look for its own log.",
        Role.EXIT,
    ),
    Diagnosis(
        Kind.EXCEPTION,
        ("CalledProcessError", "ProcessRaisedException", "EngineDeadError", "Engine core initialization failed", "Engine process failed to start", "exited unexpectedly", "BrokenProcessPool", "ActorDiedError", "BrokenPipeError", "Connection reset by peer"),
        "subprocess.CalledProcessError: Command '['python', 'fit.py']' returned non-zero exit status 1.",
        "Another process failed first: look above for what it said.",
        Role.EXIT,
    ),
)  # fmt: skip

_BY_WORD = [(word, each) for each in DIAGNOSES for word in each.words]
_SIZE = r"(\d[\d.]{0,20} ?(?:[KMGT]i?B|bytes))"
_ASKED = re.compile(rf"(?:Tried|trying) to allocate {_SIZE}")
_FREE = re.compile(rf"(?<![\d.]){_SIZE} (?:is )?free")
_TOTAL = re.compile(rf"total capac(?:i)?ty of {_SIZE}|(?<![\d.]){_SIZE} total capacity")


@repeated_nearby
def diagnose(text: str) -> Diagnosis | None:
    return next((each for word, each in _BY_WORD if word in text), None)


def failure(text: str, process: ProcessState, *, otherwise: Kind = Kind.EXCEPTION) -> Failed:
    """The event for an error's message, of the kind `otherwise` if nothing more is known."""
    found = diagnose(text)
    if found is None:
        return Failed(otherwise, text, process=process)
    memory = _gpu_memory(text) if found.kind == Kind.CUDA_OOM else None
    return Failed(found.kind, text, found.advice, found.role, process, memory=memory)


def _gpu_memory(text: str) -> GpuMemory | None:
    found = [pattern.search(text) for pattern in (_ASKED, _FREE, _TOTAL)]
    sizes = [to_bytes(each[each.lastindex or 1]) if each else None for each in found]
    return GpuMemory(*sizes) if any(found) else None
