"""Tools that report on GPUs."""

from jobwatch.parsers.format import Format
from jobwatch.parsers.formats.gpus.amd_smi import AmdSmi
from jobwatch.parsers.formats.gpus.amd_smi_monitor import AmdSmiMonitor
from jobwatch.parsers.formats.gpus.gpustat import Gpustat
from jobwatch.parsers.formats.gpus.npu_smi import NpuSmi
from jobwatch.parsers.formats.gpus.nvidia_csv import NvidiaCsv
from jobwatch.parsers.formats.gpus.nvidia_dmon import NvidiaDmon
from jobwatch.parsers.formats.gpus.nvidia_query import NvidiaQuery
from jobwatch.parsers.formats.gpus.nvidia_smi import NvidiaSmi
from jobwatch.parsers.formats.gpus.rocm_smi import RocmSmi
from jobwatch.parsers.formats.gpus.rocm_smi_values import RocmSmiValues

FORMATS: tuple[type[Format], ...] = (
    *(NvidiaSmi, NvidiaCsv, NvidiaDmon, NvidiaQuery),
    *(RocmSmi, RocmSmiValues, AmdSmi, AmdSmiMonitor, Gpustat, NpuSmi),
)
