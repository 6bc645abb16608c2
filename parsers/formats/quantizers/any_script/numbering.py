"""Works out whether a script counts its layers from 0 or from 1, and how many there are."""

from msgspec import Struct, field

from jobwatch.parsers.formats.quantizers.any_script.statement import BARE, PATH, Mention

_MOST_STYLES = 16


class Numbering(Struct):
    total: int | None = None
    modules: tuple[int, int] | None = None
    """The script's count of the whole model's modules, where it keeps one."""
    depth: int | None = None
    """What the log said of the model. The script may work on only some of its layers."""
    _firsts: dict[str, int] = field(default_factory=lambda: {PATH: 0, BARE: 0})
    """By style, what the first layer is called."""
    _count: int = 0
    _count_fell: bool = False

    @property
    def layers_total(self) -> int | None:
        return self.total or self.depth

    def index(self, mention: Mention) -> int:
        """From 0. In a log that lacks its beginning, only `N/M` is taken to count from 1."""
        guess = int(mention.number == 1 or bool(mention.number and mention.total))
        return max(mention.number - self._firsts.get(mention.style, guess), 0)

    def learn(self, mention: Mention) -> None:
        index = self.index(mention)
        if len(self._firsts) < _MOST_STYLES:
            self._firsts.setdefault(mention.style, mention.number - index)
        self.depth = self.depth or mention.depth
        if self.depth and index >= self.depth:
            self.depth = None
        if mention.total:  # `0/31` may turn out to name the last index
            self.total = max(mention.total, index + 1, self.total or 0)
        elif mention.counter:
            self._weigh(*mention.counter, index)

    def _weigh(self, count: int, total: int, index: int) -> None:
        """What a counter counts shows only in the second layer."""
        self._count_fell |= count < self._count
        self._count = count
        if not index or self._count_fell or count > total:
            return
        if count - index in (0, 1):
            self.total = self.total or total
        elif count > index:
            self.modules = count, total
