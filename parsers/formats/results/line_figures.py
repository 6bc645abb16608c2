"""Finds the results in one line: `Test accuracy: 93.1% ± 0.4, F1: 0.92`."""

from collections.abc import Sequence

from msgspec.structs import replace

from jobwatch import lazy_re as re
from jobwatch.model.measures import DATASET, SUMS_UP, measure_of
from jobwatch.model.results import Occasion, ResultStated
from jobwatch.parsers.formats.results.labels import dataset_in, label_of, telling_words
from jobwatch.repeats import repeated_nearby

_DECIMAL = r"\d{1,12}+(?:\.\d{1,20}+(?:[eE][-+]?\d{1,3})?|[eE]-\d{1,3})"
# A whole number is a count, or part of a name, unless it has a percent sign.
_FIGURE = re.compile(
    rf"""
    (?=[-\dni])(?<![A-Za-z\d_@./])(?<!\w-)(?<!@[\ \[])(?<!\.5:)(?<!\.50:)
    (?<!\w[=!~]=)(?<![<>]=)(?<![<>]=\ )(?<![\w\ ]<)(?<!\ <\ )(?<!\w>)  # a bound, or a package's pin
    (?: (?P<right>\d{{1,9}})\ ?/\ ?(?P<asked>[1-9]\d{{0,8}})\b(?!\.\d)(?P<worked_out>\ ?[=(]\ ?(?=\d))? )?
    (?: (?P<value>-?{_DECIMAL}|\d{{1,3}}(?=\ ?%)|(?<=[:=\ ])(?:nan|inf)\b)(?![\w/]|\.\d|-[A-Za-z]) | (?(right)|(?!)) )
    (?P<percent>\ ?%)?
    (?: \ ?\(?(?:±|\?(?=\ )|\+/?-|\\pm|,?\ ?\(?std(?:err)?[:=]?)\ *+(?P<error>{_DECIMAL})(?P<both_percent>\ ?%)? )?
    (?P<unit>\ (?:m?s|secs?|seconds|min(?:ute)?s?|hours?|[KMGT]i?B|\w+/s)\b(?![:=]))?
    """,
    re.VERBOSE,
)
_COUNTER = re.compile(
    r"(?i)(?<![a-z])(?:epochs?|ep|steps?|iters?|iteration|itr?|batch|layer|block|fold|round|episode"
    r"|update|sample|trial|chunk|client|idx|doc(?:ument)?(?:_?id)?|sentence|paragraph|passage|query|example|question|prompt|pair)(?![a-z])[\"':= #\[(_]{0,8}+\d"
    r"|\[ *+(\d++)/ *+(?!\1\] (?:perplexity|ppl))\d++[\] (]|\d (?:epochs|steps)\b|this epoch|new best\b|^\W*+run #?\d++(?:/\d++)?\W(?!.*final)|\b(?:layers?|blocks?|blk)\.\d"
)
# Beside the bits, `iters=200` is how a quantizer was set.
_BUDGET = re.compile(r"""\b(?:epochs|steps|iters)["']?[=:]""")
# MMEngine gives a test's figures on the line of its last batch.
_LAST_BATCH = re.compile(r"^\w{1,9}\((test)\) ++(?:\[\d++\])?\[(\d++)/\2\]")
_THOUSANDS = re.compile(r"([=:] ?\d{1,3}),(?=\d{3}\.\d)")
# sacreBLEU says how it scored between the name and the value.
_SIGNATURE = re.compile(r"[|+](?:nrefs|case)[:.]\S{1,200}+(?= = )")
_QUOTED = re.compile(
    r"(?i)\W*+(?:prompt|question|answer|response|generat\w+|output|completion|user|assistant)"
    r"(?: text)?[ \d]*+:"
)
# What may be so is no measurement, and neither is a line of source code or a URL's query.
_NO_STATEMENT = re.compile(
    r"\b(?:may|might|can|could|would|will|typically|usually|[Ff]or example)\b [a-z]"
    r"|^ *+\d++ \| .*;$|\b(?:float|double|const|let|var) \w++ = |\w\?[\w.-]++="
    r"|\bassert \w|\w == ?\d|\b(?:WHERE|SET) \w++ ?[=<>]|^[-+] {3}.* = |^\W*+expected"
)
# A figure that a noun follows is an amount of something: `an accuracy of 4.9 meters`.
_NOUN = re.compile(
    r" (?!(?:on|at|in|for|with|over|after|from|and|using|across|vs|dB|bits|correct)\b)[a-z]++(?![:=\w])"
)
_ARROW = re.compile(r" ?(?:->|→|=>) ?")
_OF_THE_WHOLE_RUN = re.compile(
    r"(?i)\W*+(?:the )?(?:(?:final|best)(?![a-z])|test \w++ after \d++ epochs)"
)
# lm-eval's dict goes on with how it was run.
_SETTINGS_OF_THE_HARNESS = re.compile(r"""\}, ["'](?:versions|configs?|group_subtasks)["']: \{""")
_ASIDE = re.compile(r"(?<=[\w\]]) ?\(([^()]{1,120}+)\)(?= ?[:=]| is )")
_CONDITIONS = re.compile(r"(?<![\w.@-])\d++(?![\w-])|[=|]|\d\.\d")
_FROM_TO = re.compile(rf" (?:(?:went|[a-z]{{2,9}}ed|rose|fell) )?from ({_DECIMAL}%?) to (?=\d)")
# A broken model's is in the thousands, and printed whole.
_WHOLE_PERPLEXITY = re.compile(r"(?i)((?:ppl|perplexity) ?[:=] ?\d{4,12})$")
_PERPLEXITY_AFTER = re.compile(
    rf"(?i)^(\W*+)({_DECIMAL})\)? (ppl|perplexity)((?: on [\w-]{{1,40}})?)\W*$"
)
_DECORATION = re.compile(
    r",none(?=[\"'])|(?:tensor|np\.float\d\d|array|OrderedDict)\(|, device='[\w:]+'"
)
_PAIR = re.compile(r"\(('[^']{1,60}+'), (?=\d)")
_NAMED_AFTER = re.compile(
    r"(?<![\d.])(\d{1,3}(?:\.\d{1,9})?%) ((?:test |validation )?accuracy)((?: on [\w -]{1,40})?)\W*$"
)
# The comma of `KL divergence (A, B)` parts nothing.
_BREAK = re.compile(r",(?! ?\w{1,12}\):)|[;|{}]|\. | - |->|=>")
_A_DICT = re.compile(r"""^[^{]{0,60}+\{["'][\w/.@ ,-]{1,80}+["']: """)
_KEY_OF_A_DICT = re.compile(r"""["']([\w/.-]{1,80})["']: \{""")
_STANDARD_ERROR = re.compile(r"(?<![\w@/-])([\w@/-]{1,80})_std(?:err)?\b")
_OF_A_FILE = re.compile(r"(?:[\w.~-]{0,80}+/){1,12}+([\w.-]{1,120}+): (?=[A-Za-z])")
_NO_DATASET = re.compile(r"(?i)result|metric|score|eval|test|val")
_LONGEST_LINE = 4_000
_LONGEST_LEAD = 200
_MOST_OTHER_WORDS = 12


@repeated_nearby
def results_in(text: str, heading: str = "") -> list[ResultStated]:
    """Nothing for prose, or for the line of a step, a layer or a fold."""
    if "': {" in text or '": {' in text:
        text = _SETTINGS_OF_THE_HARNESS.split(text, 1)[0]
    if text[-4:].isdecimal():
        text = _WHOLE_PERPLEXITY.sub(r"\1.0", text)
    if len(text) > _LONGEST_LINE or not _FIGURE.search(text, 0, 2 * _LONGEST_LEAD):
        return []
    text = _SIGNATURE.sub("", _THOUSANDS.sub(r"\1", _LAST_BATCH.sub(r"\1:", text)))
    counted = _COUNTER.search(_BUDGET.sub("", text) if "bits" in text else text)
    if _QUOTED.match(text) or (counted and not _OF_THE_WHOLE_RUN.match(text)):
        return []
    if not _A_DICT.search(text) and _NO_STATEMENT.search(text):
        return []
    if file := _OF_A_FILE.match(text):  # `out/wren-q4: perplexity 9.5`
        text = text[file.end() :]
    text = _as_labels_and_values(text)
    results: list[ResultStated] = []
    may_be_prose = not _A_DICT.search(text)
    at, context, dataset, said, strangers = 0, None, None, None, False
    for found in _FIGURE.finditer(text):
        lead, at = text[at : found.start()], found.end()
        if may_be_prose and (len(lead) > _LONGEST_LEAD or len(lead.split()) > _MOST_OTHER_WORDS):
            return []
        lead = lead[-_LONGEST_LEAD:]
        if said and _ARROW.fullmatch(lead) and found["value"]:  # before, and after
            results[-1] = replace(said, name=f"baseline {said.name}")
            results.append(replace(said, value=float(found["value"]), error=None))
            continue
        restates = said is not None and lead.strip() == "("  # `0.75 (30/40)`
        said = None
        *earlier, own = _BREAK.split(lead.rstrip(" -=>"))
        label = label_of(own, heading + (" ".join(earlier) if context is None else context))
        context = lead if context is None else context
        keys = _KEY_OF_A_DICT.findall(lead)
        dataset = dataset_in(" ".join(earlier)) or (keys[-1] if keys else dataset)
        value = _value(found)
        if found["unit"] or value is None or restates:
            continue
        if "_std" in own and (spread := _STANDARD_ERROR.search(own)):
            if (index := index_of(spread[1], results)) is not None:
                results[index] = replace(results[index], error=value)
        elif label and (found["value"] or _may_be_a_share(label.name)):
            if SUMS_UP.search(label.name) and len({each.dataset for each in results}) > 1:
                dataset = None  # it is of them all
            dataset = label.dataset or dataset
            error = float(found["error"]) if found["error"] else None
            occasion = Occasion.CLOSING if label.final else Occasion.ANY
            percent = bool(found["percent"] or found["both_percent"])
            said = ResultStated(label.name, value, dataset, error, occasion, percent=percent)
            doubtful = label.doubtful and not (percent or dataset != label.dataset)
            results.append(said := replace(said, doubtful=doubtful, model=file and file[1]))
        else:
            strangers = True
    if said and _NOUN.match(text, at):
        results.pop()
    if may_be_prose and len(text[at:].split()) > _MOST_OTHER_WORDS:
        return []
    # On a line of its own, a share is an accuracy in the usual sense.
    return [
        each
        if strangers or each.value > 1 or "sim" in each.name.lower()
        else replace(each, doubtful=False)
        for each in results
        if _is_possible(each)
    ]


def _as_labels_and_values(text: str) -> str:
    text = _PAIR.sub(r"\1: ", _DECORATION.sub("", text))
    text = _PERPLEXITY_AFTER.sub(r"\3\4: \2", _NAMED_AFTER.sub(r"\2 \3: \1", text))
    return _FROM_TO.sub(r": \1 -> ", _ASIDE.sub(_without_conditions, text))


def _without_conditions(aside: re.Match[str]) -> str:
    """Of `(C4, 2048 tokens, stride=512)`, the data set."""
    if not _CONDITIONS.search(aside[1]):
        return aside[0]
    dataset = DATASET.search(aside[1])
    return "" if "|" in aside[1] else f" {dataset[0] if dataset else ''} {telling_words(aside[1])}"


def index_of(name: str, results: Sequence[ResultStated]) -> int | None:
    """Of the last result with that name: a sorted dict parts a figure from its ±."""
    label = label_of(name)
    named = (n for n, each in enumerate(results) if label and each.name.endswith(label.name))
    return max(named, default=None)


def dataset_opened_in(text: str) -> str | None:
    """The key of a dict that goes on in the next line."""
    keys = _KEY_OF_A_DICT.findall(text.rpartition("}")[2])
    return keys[-1] if keys and not _NO_DATASET.search(keys[-1]) else None


def _value(found: re.Match[str]) -> float | None:
    if found["value"]:
        return float(found["value"])
    share = int(found["right"]) / int(found["asked"])
    return share if share <= 1 else None


def _may_be_a_share(name: str) -> bool:
    """`30/40` may be an accuracy. After `ppl` it counts batches."""
    measure = measure_of(name)
    return measure is None or measure.higher_is_better


def _is_possible(result: ResultStated) -> bool:
    measure = measure_of(result.name)
    return not (measure and measure.is_perplexity and (result.value < 1 or result.percent))


def standard_error_in(text: str) -> tuple[str, float] | None:
    """For JSON that has `"acc_stderr": 0.01` on a line of its own: whose it is, and its value."""
    spread = _STANDARD_ERROR.search(text) if "_std" in text else None
    found = spread and _FIGURE.search(text, spread.end())
    return (spread[1], float(found["value"])) if spread and found and found["value"] else None
