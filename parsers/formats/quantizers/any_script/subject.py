"""What a log's other lines say of the job: the work that it will do, and its model's depth."""

from msgspec import Struct

from jobwatch import lazy_re as re
from jobwatch.parsers.formats.quantizers.any_script.statement import work_in
from jobwatch.parsers.formats.quantizers.any_script.vocabulary import (
    CALIBRATING,
    OF_A_MODEL,
    OTHER_JOB,
)
from jobwatch.parsers.layer_names import is_a_depth
from jobwatch.parsers.outline import whatever_the_digits

LITERALS = (
    *("wbits", "w_bits", "group_size", "groupsize", "sparsity_ratio", "prune_method", "essian"),
    *("alibration", "alib:", "alib ", "[gptq", "[awq", "[quant", "[prun"),
)
_NO_ANNOUNCEMENT = re.compile(
    r"aware|qat|done|download|serving|trial|\bold\b|stale|checkpoints|"
    r"complete|finish|train|lora|bench|kernel|infer|quanti[sz]ed|quanti[sz]\w+['\"]? ?[=:](?!=)"
)
_USES_ONE = re.compile(
    r"dequant|\bload(?:ed|ing) (?:(?:an? |the )?(?:gptq|awq) (?:model|checkpoint|weights)|.{0,80} with )"
    r"|^\W*+(?:compar|profil|verif|analy[sz]|evaluat)"
)
_PREPARATIONS = {
    "pruning": re.compile(r"\bprune_method\b|\bsparsity_ratio\W{1,3}0\.\d"),
    "quantizing": re.compile(
        r"\bw_?bits\b|\bbits\b.{0,80}\bgroup[ _]?size|\bgroup[ _]?size.{0,80}\bbits\b"
        r"|^(?!.*load).* w[2-48]a\d+\b"
        r"|(?:\b(?:compress|round|reconstruct).{0,70}|\bto )\b(?:int[2-48]|nf4|w[2-48]a\d+|\d[ -]?bits?)\b"
    ),
    CALIBRATING: re.compile(
        r"\b(?:collect|comput|accumulat)\w++ hessians\b"
        r"|\bcalib(?:ration)?\b.{0,40}\b(?:samples|sequences|tokens)\b|\bfor calibration\b"
    ),
}
_OF_A_MODEL = re.compile(OF_A_MODEL)
_OTHER_JOB = re.compile(OTHER_JOB)
_BLOCKS = r"(?:decoder|transformer|hidden)[ _](?:layer|block)s|blocks"
_DEPTH = re.compile(
    rf"""
      (?<![\w.])(?:(?:n|num|total|number\ of)[\ _]?(?:(?P<named>{_BLOCKS})|layers?)|layers|blocks)
      ['"]?\ ?[=:]\ {{0,20}}(?P<after>\d{{1,3}})(?![\w./-])
    | (?:^|[,(:|]\ ?|\.\ |\b(?:has|with|found|all|[a-z]{{4,12}}ing)\ )
      (?P<before>\d{{1,3}})\ (?:(?P<blocks>{_BLOCKS})|layers)\b
    """,
    re.VERBOSE,
)
_SOME_LAYERS = re.compile(r"skip|ignor|exclud|remain|freez|offload|remov|drop|keep|replac|linear")


class Subject(Struct):
    work: str | None = None
    """As a line such as `Pruning opt-125m to 50%` announced it."""
    is_a_model: bool = False
    is_other_job: bool = False
    """Both as the lines just above the layers have it."""
    _depths: tuple[int, ...] = ()

    @property
    def depth(self) -> int | None:
        """Unknown where the log gives two, as for a model that also sees."""
        return self._depths[0] if len(self._depths) == 1 else None

    def note_preamble(self, lines: list[str]) -> None:
        """What a script says just before its layers needs no literal to be read."""
        for line in lines:
            self.note(line)
        lowered = "\n".join(lines).lower()
        self.is_a_model |= bool(_OF_A_MODEL.search(lowered))
        self.is_other_job = bool(_OTHER_JOB.search(lowered)) and "calib" not in lowered

    def note(self, text: str) -> None:
        lowered = text.lower()
        work = _announcement(lowered)
        if work and not (self.work and work == CALIBRATING):
            self.work = work
        if len(self._depths) < 2 and (depth := depth_in(lowered)) and depth not in self._depths:
            self._depths += (depth,)


def depth_in(lowered: str) -> int | None:
    if not _may_give_a_depth(lowered) or not (found := _DEPTH.search(lowered)):
        return None
    count = int(found["after"] or found["before"])
    return count if count > 1 and (found["named"] or found["blocks"] or is_a_depth(count)) else None


@whatever_the_digits
def _may_give_a_depth(lowered: str) -> bool:
    return bool(_DEPTH.search(lowered)) and not _SOME_LAYERS.search(lowered)


@whatever_the_digits
def _announcement(lowered: str) -> str | None:
    if _USES_ONE.search(lowered):
        return None
    said = None if _NO_ANNOUNCEMENT.search(lowered) else work_in(lowered)
    return said or next(
        (work for work, sign in _PREPARATIONS.items() if sign.search(lowered)), None
    )
