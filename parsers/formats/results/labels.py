"""Reads the words before a number: is it a result, what is it called, and of which data set?"""

from functools import lru_cache
from typing import NamedTuple

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.measures import (
    BASELINE,
    DATASET,
    SCHEME,
    STAGE,
    Measure,
    corpus_precedence,
    measure_of,
    split_of,
    word_pattern,
)

_CAMEL = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z])(?!Lsum)|(?<=[a-z]{3})(?=PPL)")
_TAG = re.compile(r"\[[^\]]{1,40}+\]")
_WORD = re.compile(r"[^\W_](?:(?:[\w@/²^+.-]|(?<=\d):(?=\d))*[\w²])?")
_CODE = re.compile(
    r"\S*(?:\.py\b|__\w+__|::)\S*|\b(?:INFO|DEBUG|METRIC|RESULTS?)\b|(?<![\d.])\d+:\d\d[\d:,]*"
)
_FILLER = word_pattern(
    "a|an|the|of|on|for|in|at|is|was|with|over|across|and|final|estimate|results?|metrics?|model"
    "|network|set|data|dataset|task|split|images|samples|examples|achieved|achieves|got|value"
    r"|evaluated|evaluating|completed?|done|finished|\d+"
)
# A setting, a difference or a comparison that names a measure is none.
_SOMETHING_ELSE = word_pattern(
    "thresh(?:old)?|target|goal|coeff?|coefficient|weight(?! quant|[ -]only)|lambda|alpha|beta|factor"
    "|scale|penalty|tol|tolerance|patience|ratio|delta|diff|difference|gap|increased?|decreased?|drop|change|gain"
    "|degradation|improve[ds]?|improvement|from|to|than|not|if|should|must|expected|time|took|speed"
    r"|lr|size|min|minimum|median|std|stdev|variance|mixed(?![ -]precision \w)|grad|class|current|running|batch|packet"
    "|progress|t?-?sne|filter|below|above|paper|memory|cache|so far|doc(?:ument)?|sentence|paragraph|passage"
    r"|proj|fc[12]|(?:mlp|attn|attention)(?=\.\w)|codebook|router|len|length"
    r"|previous|prev|resum[a-z]+|dropp[a-z]+|skipp[a-z]+|discard[a-z]*|max(?= p(?:pl|erp))"
    "|(?:un)?install[a-z]*"
)
_SUMS_UP = word_pattern("final|best|mean|avg|average|overall|test")
_FINAL = word_pattern("final")
_OF_DATA = re.compile(r"(?i)\b(?:on|for) (?:the )?([\w/.-]++)|\b(?:dataset|task)\W{1,3}([\w/.-]++)")
# A satellite fix has an accuracy too, a spreadsheet a cell C4, and a website a wiki.
_EVERYDAY = re.compile(
    r"(?i)wiki|c4|ptb|(?:\w+ )?(?:acc(?:uracy)?|precision|sensitivity|dice|cos(?:ine)?[ _]sim(?:ilarity)?)"
)
# `bits=4`, `group size 128`, `5-shot`: how the figure came about.
_SETTING = re.compile(r"(?<![\w-])[\w.-]{1,40}+=[^\s=]{1,80}+ (?=\S)|\b\d{1,2}-shot\b")
_UP_TO_A_NUMBER = re.compile(r".*(?<![\w.@-])\d++[)\]:]? (?=\S)")
_CIRCUMSTANCE = re.compile(
    r"(?i)(.*?\b(?:perplexity|ppl)) (?:after|before|with|using|of|for|on|at|over|under) .*(?:[:=]|\bis)\W*$"
)
_MOST_WORDS = 5
_MOST_WORDS_AFTER = 3
_LONGEST_ACRONYM = 6


class Label(NamedTuple):
    name: str
    dataset: str | None
    final: bool
    doubtful: bool = False
    """Its words have other meanings."""


@lru_cache(maxsize=512)
def label_of(text: str, context: str = "") -> Label | None:
    """`context` is what stood earlier on the line, and holds for all of its figures."""
    text = _CODE.sub(" ", _without_tags(text))
    dataset = dataset_in(text)
    text = _SETTING.sub(lambda setting: f"{telling_words(setting[0])} ", text)
    if label := _label(text, dataset, context):
        return label
    # A perplexity is one however many words say what it was measured on.
    after_a_number, circumstance = _UP_TO_A_NUMBER.sub("", text), _CIRCUMSTANCE.match(text)
    core = circumstance[1] if circumstance else after_a_number
    measure = measure_of(core)
    if core == text or not (measure and measure.is_perplexity):
        return None
    if circumstance and _SOMETHING_ELSE.search("".join(_WORD.findall(text)[-1:])):
        return None  # `perplexity with stride ratio: 1.5`
    return _label(f"{telling_words(text.replace(core, ' '))} {core}", dataset, context)


def telling_words(text: str) -> str:
    """Those that say which model, and which part of the data."""
    words = _WORD.findall(text)
    return " ".join(word for word in words if names_a_model(word) or split_of(word))


def names_a_model(text: str) -> bool:
    """`fp16`, `after`, `GPTQ 4-bit`: one of the models that a log compares."""
    rest = SCHEME.sub("", STAGE.sub("", BASELINE.sub("", text)))
    return rest != text and all(map(_FILLER.fullmatch, _WORD.findall(rest)))


def _label(text: str, dataset: str | None, context: str) -> Label | None:
    text = _CAMEL.sub(" ", text.replace(dataset, " ") if dataset else text)
    words = [word for word in _words(text) if word == "A" or not _FILLER.fullmatch(word)]
    split = split_of(text) or split_of(context)
    if split == "training" and "after" not in text.lower():
        return None
    if len(words) > _MOST_WORDS or _SOMETHING_ELSE.search(text):
        return None
    is_a_model = names_a_model(" ".join(words))
    if split == "test" or (split and split_of(context) and "eval" not in context.lower()):
        words = words if split_of(text) else [split, *words]
    name, final = " ".join(words), bool(_FINAL.search(f"{context} {text}"))
    measure = measure_of(name)
    doubtful = not (
        final or split or "best" in words or (measure and dataset) or measure_of(context)
    )
    doubtful &= not (STAGE.search(name) or SCHEME.search(name)) and bool(
        _EVERYDAY.fullmatch(name or dataset or "")
    )
    if final and words == ["test"]:  # `Final Test: 71.5`
        name = "test score"
    elif measure is None and is_a_model and (shared := _measure_in(context)):
        name = f"{name} {shared}"  # `PPL before: 5.5, after: 5.75`
    elif measure is None:
        name = _implied_name(dataset, name, context)
    elif not (_is_meant(measure, name, final) or (name == "score" and _is_known(dataset))):
        return None
    return Label(name[: caps.NAME], dataset, final, doubtful) if name else None


def dataset_in(text: str) -> str | None:
    """A data set that is well known, or one that the words introduce."""
    if known := DATASET.search(text):
        return known[0]
    for found in _OF_DATA.finditer(text):
        word = (found[1] or found[2]).rstrip(".")
        if not (_FILLER.fullmatch(word) or split_of(word) or measure_of(word) or word == "all"):
            return word[: caps.NAME]
    return None


def _without_tags(text: str) -> str:
    """A run of them is a logger's: `[engine] [I] [val]`. One alone may name the model."""
    if len(_TAG.findall(text)) < 2:
        return text
    return _TAG.sub(lambda tag: tag[0] if _is_telling(tag[0]) else " ", text)


def _is_telling(tag: str) -> bool:
    return bool(split_of(tag) or measure_of(tag) or DATASET.search(tag) or BASELINE.search(tag))


def _words(text: str) -> list[str]:
    """In the log's own spelling, but for capitals that make no acronym."""
    words = _WORD.findall(text)
    words = [word.lower() if _is_a_plain_word(word) else word for word in words]
    return ["perplexity" if word.lower() == "ppl" else word for word in words]


def _is_a_plain_word(word: str) -> bool:
    shouted = word.isupper() and len(word) > _LONGEST_ACRONYM
    return word.isalpha() and len(word) > 1 and (word.istitle() or shouted)


def _is_known(dataset: str | None) -> bool:
    return bool(dataset and DATASET.fullmatch(dataset))


def _implied_name(dataset: str | None, rest: str, context: str) -> str:
    """For `wikitext2 : 5.47` and `piqa: 0.79`."""
    model = rest if names_a_model(rest) else ""
    if dataset is None or rest not in (model, "", "test", "eval") or not _is_known(dataset):
        return ""
    if measure := measure_of(context):
        name = _words(context[measure.start : measure.end])[0]
    else:
        name = "score" if corpus_precedence(dataset) is None else "perplexity"
    return f"{model} {name}".strip()


def _measure_in(context: str) -> str | None:
    measure = measure_of(context)
    if measure is None or measure.is_vague or _SOMETHING_ELSE.search(context):
        return None
    name = " ".join(_words(context[measure.start : measure.end]))
    return None if name == "precision" else name  # above `fp16`, it is that of the numbers


def _is_meant(measure: Measure, name: str, final: bool) -> bool:
    if len(name[measure.end :].split()) > _MOST_WORDS_AFTER:
        return False
    if measure.is_loss:  # any other is the training's or a quantizer's
        return split_of(name) == "test" or (final and split_of(name) == "validation")
    if measure.is_vague and not measure.higher_is_better:
        return split_of(name) is not None
    return not measure.is_vague or final or bool(_SUMS_UP.search(name))
