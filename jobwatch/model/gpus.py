"""Each GPU at its last sample, with a short history."""

from dataclasses import dataclass, field, fields, replace

from jobwatch.model import caps
from jobwatch.model.place import Place
from jobwatch.model.section import Capped, Event, Section


@dataclass(slots=True)
class GpuSampled(Event):
    """None is unknown. A `partial` sample adds to the last one instead of replacing it."""

    index: int
    node: str | None = None
    name: str | None = None
    util_percent: float | None = None
    memory_used_mib: float | None = None
    memory_total_mib: float | None = None
    memory_percent: float | None = None
    temperature_c: float | None = None
    power_w: float | None = None
    power_limit_w: float | None = None
    faulty: bool | None = None
    partial: bool = False

    @property
    def memory_fraction(self) -> float | None:
        if self.memory_used_mib is not None and self.memory_total_mib:
            return self.memory_used_mib / self.memory_total_mib
        return None if self.memory_percent is None else self.memory_percent / 100


@dataclass
class Gpu:
    node: str | None
    sample: GpuSampled
    place: Place
    util_history: list[float] = field(default_factory=list)


@dataclass
class Gpus(Section):
    handles = (GpuSampled,)

    items: Capped[tuple[str | None, int], Gpu] = field(
        default_factory=lambda: Capped(caps.GPUS, "GPUs")
    )

    def apply(self, event: GpuSampled, place: Place) -> None:
        origin = place.origin
        node = event.node or origin.node or (None if origin.rank is None else f"task {origin.rank}")
        if not self.items.admits((node, event.index)):
            return
        gpu = self.items.setdefault((node, event.index), Gpu(node, event, place))
        kept = [each.name for each in fields(event)] if event.partial else _LASTING
        carried = {name: getattr(gpu.sample, name) for name in kept if getattr(event, name) is None}
        gpu.sample = replace(event, **carried)
        gpu.place = place
        if event.util_percent is not None:
            gpu.util_history = [*gpu.util_history[1 - caps.GPU_HISTORY :], event.util_percent]


_LASTING = ["name", "memory_total_mib", "power_limit_w"]
