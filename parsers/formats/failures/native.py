"""The last words of programs in other languages than Python, and of GPU drivers."""

from collections.abc import Iterator

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model.endings import ProcessState, Role
from jobwatch.model.kinds import Kind
from jobwatch.model.section import Event
from jobwatch.parsers.format import Example
from jobwatch.parsers.formats.failures.diagnoses import failure
from jobwatch.parsers.formats.failures.signatures import (
    FIND_THE_CRASH,
    LOOK_ABOVE,
    STOPPED,
    Signature,
    SignatureFormat,
)
from jobwatch.parsers.glue import unglued
from jobwatch.parsers.line import Line

_GAVE_UP = "The program gave up: this line, or the next, says why."
_TERMINATE = "terminate called after throwing"
# The level at which glog, Abseil and TensorFlow abort.
_FATAL_LEVEL = re.compile(r"F(?:\d{4,8} [\d:.]{8,20} +\d+)? \S+\.(?:cc|h|cpp):\d+\] ")
_GPU_ERROR = re.compile(r"(?:CUDA|ROCm|HIP) error(?: \d+ at \S+)?: (?!no error|[Nn]one$|0$)\S")


class Native(SignatureFormat):
    name = "native"
    reads = "faulthandler, uncaught C++ exceptions, failed assertions, GPU faults"
    checked_against = "real output"
    signatures = (
        Signature(Kind.SEGFAULT, "Fatal Python error", r"^Fatal Python error: (?:Segmentation|Bus|Illegal|Floating)", "Fatal Python error: Segmentation fault", FIND_THE_CRASH),
        Signature(Kind.EXIT_CODE, "Fatal Python error", r"^Fatal Python error: ", "Fatal Python error: Aborted", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.SEGFAULT, "Segmentation fault", r"Caught signal 11 \(Segm|\] Signal: Segmentation fault|^Program received signal SIGSEGV|Unexpected segmentation", "[gpu12:7001 :0:7001] Caught signal 11 (Segmentation fault: address not mapped to object at address 0x8)", FIND_THE_CRASH),
        Signature(Kind.SEGFAULT, "SIGSEGV received", r"^\*\*\* SIGSEGV received", "*** SIGSEGV received at time=1770000000 on cpu 3 ***", FIND_THE_CRASH),
        Signature(Kind.SEGFAULT, "double free or corruption", r"^double free or corruption", "double free or corruption (!prev)", FIND_THE_CRASH),
        Signature(Kind.SEGFAULT, "(): invalid ", r"^(?:free|malloc|munmap_chunk|realloc)\(\): invalid ", "free(): invalid pointer", FIND_THE_CRASH),
        Signature(Kind.HOST_OOM, "memory allocation of ", r"^memory allocation of \d+ bytes failed", "memory allocation of 4096000 bytes failed", "Ask for more host memory."),
        Signature(Kind.GPU_FAULT, "Memory access fault by GPU", r"^Memory access fault by GPU", "Memory access fault by GPU node-4 (Agent handle: 0x55d0) on address 0x7f00. Reason: Unknown.", "Run with AMD_SERIALIZE_KERNEL=3 to find the kernel; if only one node does it, suspect the node."),
        Signature(Kind.GPU_FAULT, "NVRM: Xid", r"NVRM: Xid \(\S+\): (?:48|74|79|95|119|120),", "NVRM: Xid (PCI:0000:5e:00): 79, pid=7001, GPU has fallen off the bus.", "This is the hardware: run again on another node, and tell the cluster's staff.", process=ProcessState.ESCAPED),
        Signature(Kind.CUDA_OOM, "Cuda failure", r"Cuda failure (?:2 )?'out of memory'", "Cuda failure 2 'out of memory'", "NCCL found no room for its buffers: leave more GPU memory free.", process=ProcessState.CAUGHT),
        Signature(Kind.EXCEPTION, "GGML_ASSERT", r"^(?:\S+:\d+: )?GGML_ASSERT[(:]", "ggml.c:1234: GGML_ASSERT(rows > 0) failed", "The model's file and this build of llama.cpp may not match: update both."),
        Signature(Kind.EXCEPTION, "Check failed", r"^(?:F\d{4,8} |F \S+:\d+\] |\[F|(?:.{0,40} )?C \d+ \d+\] ).{0,300}Check failed", "F0203 08:15:00.100000  70 allocator.cc:45] Check failed: buffer != nullptr", "Native code found a state that it cannot go on from: this line says which."),
        Signature(Kind.EXCEPTION, "Non-OK-status", r"(?:^|: )F .{0,200}Non-OK-status: ", "F tensorflow/core/kernels/fill.cc:40] Non-OK-status: GpuLaunchKernel(Fill) status: INTERNAL: invalid configuration", "Native code found a state that it cannot go on from: this line says which."),
        Signature(Kind.EXCEPTION, "' failed.", r"^[\w.-]+: \S+:\d+: .{1,300}: Assertion `", "python: grid.c:12: fill: Assertion `rows > 0' failed.", "Native code found a state that it cannot go on from: this line says which.", process=ProcessState.ESCAPED),
        Signature(Kind.EXCEPTION, "LLVM ERROR: ", r"^LLVM ERROR: ", "LLVM ERROR: Cannot select: intrinsic %llvm.nvvm.shfl.sync", "The kernel's compiler gave up: check that it supports this GPU.", process=ProcessState.ESCAPED),
        Signature(Kind.EXCEPTION, "OMP: Error #", r"^OMP: Error #", "OMP: Error #15: Initializing libiomp5.so, but found libomp.so already initialized.", "OpenMP could not start: this line says why.", process=ProcessState.ESCAPED),
        Signature(Kind.IMPORT_ERROR, "Could not load library libcudnn", r"^Could not load library \S+ Error: ", "Could not load library libcudnn_ops_infer.so.8. Error: libcublas.so.11: cannot open shared object file", "Make cuDNN and CUDA on LD_LIBRARY_PATH match those of the framework.", process=ProcessState.CAUGHT),
        Signature(Kind.EXCEPTION, "' panicked at ", r"^thread 'main' panicked at ", "thread 'main' panicked at src/main.rs:9:5:", "The next line says why; RUST_BACKTRACE=1 shows where.", process=ProcessState.ESCAPED),
        Signature(Kind.EXCEPTION, "panic: ", r"^panic: ", "panic: assignment to entry in nil map", _GAVE_UP, process=ProcessState.ESCAPED),
        Signature(Kind.EXCEPTION, 'in thread "main"', r'^Exception in thread "main" ', 'Exception in thread "main" java.io.IOException: no shard', _GAVE_UP, process=ProcessState.ESCAPED),
        Signature(Kind.EXCEPTION, "ERROR: LoadError", r"^ERROR: LoadError: ", "ERROR: LoadError: BoundsError: attempt to access 3-element Vector", _GAVE_UP, process=ProcessState.ESCAPED),
        Signature(Kind.EXCEPTION, "forrtl: severe", r"^forrtl: severe ", "forrtl: severe (24): end-of-file during read, unit 5", _GAVE_UP, process=ProcessState.ESCAPED),
        Signature(Kind.EXCEPTION, "failed to create context", r"^\w+: (?:error: )?failed to create context", "common_init_from_params: failed to create context with model 'fit.gguf'", "Lower the context size, or look at the line above.", process=ProcessState.ESCAPED),
        Signature(Kind.EXCEPTION, "couldn't bind ", r"^(?:\w+ *: )*couldn't bind (?:HTTP|to) server socket", "main: couldn't bind HTTP server socket, hostname: 0.0.0.0, port: 8000", "Another process has the port: choose another with --port.", process=ProcessState.ESCAPED),
        Signature(Kind.SEGFAULT, "Windows fatal exception", r"^Windows fatal exception: (?:access violation|stack overflow)", "Windows fatal exception: access violation", FIND_THE_CRASH, process=ProcessState.CAUGHT),
        Signature(Kind.CANCELLED, "forrtl: error (", r"^forrtl: error \((?:200|69|78)\)", "forrtl: error (200): program aborting due to control-C event", STOPPED),
        Signature(Kind.SEGFAULT, "stack smashing", r"^\*\*\* stack smashing detected", "*** stack smashing detected ***: terminated", FIND_THE_CRASH),
        Signature(Kind.SEGFAULT, "corrupted ", r"^(?:malloc\(\): (?:unsorted double linked list )?corrupted |corrupted (?:size vs|double-linked))", "corrupted size vs. prev_size", FIND_THE_CRASH),
        Signature(Kind.EXCEPTION, "Faiss assertion", r"^Faiss assertion ", "Faiss assertion 'rows > 0' failed in void search() at Index.cu:40", _GAVE_UP),
        Signature(Kind.IMPORT_ERROR, "MKL FATAL", r"^Intel (?:one)?MKL FATAL ERROR: ", "Intel MKL FATAL ERROR: Cannot load libmkl_core.so.", "Install MKL again, in the version that the framework was built with."),
        Signature(Kind.EXCEPTION, ": fatal error", r"^\S*(?:ggml|llama)\S*:\d+: fatal error$", "ggml-cpu.c:1234: fatal error", "This build of llama.cpp lacks an operation or a type that the model needs."),
        Signature(Kind.EXIT_CODE, " to load model", r"^(?:main: error: unable|srv +load_model: failed) to load model", "main: error: unable to load model", LOOK_ABOVE, Role.EXIT, ProcessState.ESCAPED),
        Signature(Kind.EXCEPTION, "ERROR:hf-to-gguf", r"Model \S+ is not supported", "ERROR:hf-to-gguf:Model FitForCausalLM is not supported", "Update llama.cpp: this version cannot convert that architecture.", process=ProcessState.ESCAPED),
        Signature(Kind.EXCEPTION, "error loading model", r"^\w+: error loading model: ", "llama_model_load: error loading model: tensor 'blk.0.attn_q.weight' not found", "The model's file and this build of llama.cpp may not match: update both.", process=ProcessState.ESCAPED),
    )  # fmt: skip
    literals_decide = True
    literals = (
        _TERMINATE,
        "terminate called without",
        ": F ",
        "fatal errors. ",
        "what():",
        "CUDA error",
        "ROCm error",
        "HIP error",
        "cudaMalloc failed",
    )
    examples = (
        Example(
            f"{_TERMINATE} an instance of 'std::bad_alloc'\n  what():  std::bad_alloc\nAborted (core dumped)",
            {"cause": {"kind": "host_oom", "line": 2}},
            also=("shell",),
        ),
        Example(f"{_TERMINATE} an instance of 'int'", {"cause": {"kind": "exception"}}),
        Example(
            "2026-02-03 08:15:00.100000: F external/xla/xla/runner.cc:40] No kernel was built",
            {"cause": {"kind": "exception"}},
        ),
        Example(
            "0.00.019.313 E llama_model_load: error loading model: the file is cut short",
            {"cause": {"text": "llama_model_load: error loading model: the file is cut short"}},
        ),
        Example("CUDA error: out of memory", {"cause": {"kind": "cuda_oom"}}),
        Example(
            "allocating 9000.00 MiB on device 0: cudaMalloc failed: out of memory",
            {"cause": {"kind": "cuda_oom"}},
        ),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        line = unglued(line)
        text = line.text.lstrip()
        if text.startswith((_TERMINATE, "terminate called without")):
            failed = failure(text, ProcessState.DEAD)
            yield replace(failed, role=Role.EXIT)  # the next line says what
        elif text.startswith("what():"):
            yield failure(text, ProcessState.DEAD)
        elif _GPU_ERROR.match(text) or "cudaMalloc failed: out of memory" in text:
            yield failure(text, ProcessState.CAUGHT)
        elif recognised := self.recognise(line):
            yield recognised
        elif _FATAL_LEVEL.match(text):
            yield failure(text, ProcessState.DEAD)
