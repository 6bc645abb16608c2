"""Package managers and file transfers."""

from jobwatch.parsers.format import Format
from jobwatch.parsers.formats.downloads.apt import Apt
from jobwatch.parsers.formats.downloads.conda import Conda
from jobwatch.parsers.formats.downloads.curl import Curl
from jobwatch.parsers.formats.downloads.docker import Docker
from jobwatch.parsers.formats.downloads.git import Git
from jobwatch.parsers.formats.downloads.hub import Hub
from jobwatch.parsers.formats.downloads.mamba import Mamba
from jobwatch.parsers.formats.downloads.pip import Pip
from jobwatch.parsers.formats.downloads.uv import Uv
from jobwatch.parsers.formats.downloads.wget import Wget

FORMATS: tuple[type[Format], ...] = (Pip, Uv, Conda, Mamba, Hub, Docker, Wget, Curl, Git, Apt)
