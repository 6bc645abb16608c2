"""Errors, warnings and closing lines."""

from jobwatch.parsers.format import Format
from jobwatch.parsers.formats.failures.build_tools import BuildTools, OtherTools
from jobwatch.parsers.formats.failures.checkpoints import Checkpoints
from jobwatch.parsers.formats.failures.clocks import JobClocks
from jobwatch.parsers.formats.failures.closing_lines import ClosingLines
from jobwatch.parsers.formats.failures.errors import Errors
from jobwatch.parsers.formats.failures.installers import Installers
from jobwatch.parsers.formats.failures.launchers import Distributed, Torchrun
from jobwatch.parsers.formats.failures.native import Native
from jobwatch.parsers.formats.failures.notes import Notes
from jobwatch.parsers.formats.failures.planned_stops import PlannedStops
from jobwatch.parsers.formats.failures.schedulers import Containers, HtCondor, Lsf, Pbs
from jobwatch.parsers.formats.failures.shell import Shell
from jobwatch.parsers.formats.failures.slurm import Slurm
from jobwatch.parsers.formats.failures.successes import Successes
from jobwatch.parsers.formats.failures.tracebacks import Tracebacks
from jobwatch.parsers.formats.failures.trainers import Trainers
from jobwatch.parsers.formats.failures.warnings import Warnings
from jobwatch.parsers.formats.failures.wrapped_errors import (
    EscapedTracebacks,
    ListedTracebacks,
    TensorFlowErrors,
)

FORMATS: tuple[type[Format], ...] = (
    *(Tracebacks, ListedTracebacks, EscapedTracebacks, TensorFlowErrors),
    *(Native, Shell, Installers, BuildTools, OtherTools),
    *(Torchrun, Distributed, Trainers, PlannedStops),
    *(Slurm, Pbs, Lsf, HtCondor, Containers, Notes, Successes),
    *(Errors, Warnings, Checkpoints, JobClocks, ClosingLines),
)
