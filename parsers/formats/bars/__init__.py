"""Progress bars that any program may draw."""

from jobwatch.parsers.format import Format
from jobwatch.parsers.formats.bars.rich_progress import RichProgress
from jobwatch.parsers.formats.bars.tqdm import Tqdm

FORMATS: tuple[type[Format], ...] = (Tqdm, RichProgress)
