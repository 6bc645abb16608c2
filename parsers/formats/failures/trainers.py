"""Training loops that stop themselves, and say why without a traceback."""

from jobwatch.model.endings import ProcessState, Role
from jobwatch.model.kinds import Kind
from jobwatch.parsers.formats.failures.signatures import (
    LOOK_ABOVE,
    STOPPED,
    Signature,
    SignatureFormat,
)

_NAN = "Lower the learning rate, clip gradients, or train in bf16 rather than fp16."


class Trainers(SignatureFormat):
    name = "training-stops"
    reads = "a loop that stops on a NaN loss or a signal, a configuration that it refuses, and the exit that W&B reports"
    checked_against = "source"
    signatures = (
        Signature(Kind.NAN_LOSS, ", stopping training", r"Loss is -?(?i:nan|inf), stopping training", "Loss is inf, stopping training", _NAN, process=ProcessState.ESCAPED),
        Signature(Kind.NAN_LOSS, "Invalid loss, terminating", r"Batch \d+: Invalid loss", "Batch 17: Invalid loss, terminating training", _NAN, process=ProcessState.ESCAPED),
        Signature(Kind.NAN_LOSS, "NaN", r"(?:^\W*|[.:!] )(?i:loss (?:is|became) nan|nan (?:loss|detected in loss)).{0,60}[.,!;] (?i:stopping|exiting|aborting|terminating)", "NaN loss detected at step 40. Aborting.", _NAN, process=ProcessState.CAUGHT),
        Signature(Kind.CANCELLED, "nterrupted by ", r"\b(?:Training i|I)nterrupted by (?:the )?(?:user|keyboard)\b", "Training interrupted by user", "Someone pressed Ctrl-C, or sent SIGINT.", process=ProcessState.CAUGHT),
        Signature(Kind.EXIT_CODE, "HYDRA_FULL_ERROR=1 for", r"^Set the environment variable", "Set the environment variable HYDRA_FULL_ERROR=1 for a complete stack trace.", LOOK_ABOVE, Role.EXIT, ProcessState.DYING),
        Signature(Kind.EXCEPTION, "Could not override '", r"^Could not override '", "Could not override 'model.depth'.", "Mend the override; a new key takes a leading +.", Role.HINT, ProcessState.CAUGHT),
        Signature(Kind.EXIT_CODE, "': Could not find '", r"^In '\S+': Could not find '", "In 'config': Could not find 'model/wide'", "Name one of the options that Hydra lists.", process=ProcessState.ESCAPED),
        Signature(Kind.EXIT_CODE, "Could not consume arg", r"^ERROR: Could not consume arg", "ERROR: Could not consume arg: --depth", "Mend the command's arguments.", process=ProcessState.ESCAPED),
        Signature(Kind.CANCELLED, "Detected KeyboardInterrupt", r"Detected KeyboardInterrupt, attempting", "Detected KeyboardInterrupt, attempting graceful shutdown ...", "Someone pressed Ctrl-C, or sent SIGINT."),
        Signature(Kind.EXIT_CODE, "W&B process to finish", r"to finish\.\.\. \(failed \d", "wandb: Waiting for W&B process to finish... (failed 1). Press Control-C to abort syncing.", LOOK_ABOVE, Role.EXIT),
        Signature(Kind.NAN_LOSS, " is not finite", r"Monitored metric \S+ = \S+ is not finite", "Monitored metric val_loss = nan is not finite. Previous best value was 0.400. Signaling Trainer to stop.", _NAN, process=ProcessState.ESCAPED),
        Signature(Kind.CANCELLED, "Received SIGTERM", r"Received SIGTERM: 15$", "Received SIGTERM: 15", STOPPED, Role.EXIT, ProcessState.DYING),
        Signature(Kind.CANCELLED, "after receiving SIGTERM", r"exiting program after receiving SIGTERM", "[exiting program after receiving SIGTERM.] datetime: 2026-02-03 08:15:00", STOPPED, Role.EXIT),
    )  # fmt: skip
    literals_decide = True
