"""The words that announce settings, and the names that only a setting has."""

from jobwatch import lazy_re as re
from jobwatch.model.measures import measure_of, word_pattern

HEADING = word_pattern(
    "args|arguments|config|configs|configuration|cfg|params|parameters|hyper-?parameters"
    "|hyperparams|hparams|settings|options|opts|flags|running training"
)
HEADING_LITERALS = (
    *("Namespace(", "args", "Args", "ARGS", "rguments", "RGUMENTS", "onfig", "ONFIG", "cfg"),
    *("arams", "ARAMS", "arameters", "ARAMETERS", "ettings", "ETTINGS", "ptions", "PTIONS"),
    *("opts", "arameter ", "(pretrained=", "), gen_kwargs: ", "Running training", "Overriding: "),
)
_USUAL = (
    "learning_rate batch_size weight_decay seed epochs optimizer model_name model_path dataset"
    " group_size groupsize wbits nsamples seq_len max_length warmup_steps dropout num_workers"
    " output_dir hidden_size sparsity arch data_dir data_path exp_name"
)
_SPELLINGS = [each for name in _USUAL.split() for each in (name, name.replace("_", " "))]
_SHORT = ("lr", "LR", "model", "Model", "MODEL", "bits", "Bits")
NAME_LITERALS = tuple(
    dict.fromkeys(
        name + end
        for name in (
            *(each for s in _SPELLINGS for each in (s, s.capitalize(), s.title(), s.upper())),
            *_SHORT,
        )
        for end in (":", "=", " =", " :", "':", '":')
    )
)
_USUAL_ENDS = (*_USUAL.split(), "lr", "model", "bits", "_or_path", "_name")
_USUAL_NAME = re.compile(
    r"(?:(?:num|n|max|train|eval|total|base|random|initial)_)?(?:\w+_(?=batch_size))?"
    rf"(?:{'|'.join(_USUAL.split())}|lr|model|bits)(?:_or_path|_name)?"
)
_PROGRESS = re.compile(
    r"(?i)(?:(?:train|val|valid|eval|test)[ _/]?)?loss|epoch|step|iter(?:ation)?"
)
_RESULT = re.compile(
    r"(?i)(?!.*(?:target|thresh|min|max|stop))(?:.*[._ /])?(?:ppl|perplexity|acc|accuracy)"
)
_DECIMAL = re.compile(r"\d+\.\d+(?: ?%)?")


def is_usual(name: str) -> bool:
    name = name.lower().replace(" ", "_")
    return name.endswith(_USUAL_ENDS) and bool(_USUAL_NAME.fullmatch(name.rpartition(".")[2]))


def is_a_result(name: str, value: str) -> bool:
    """A script's closing dict often holds its settings and its perplexity side by side."""
    figure = "." in value and _DECIMAL.fullmatch(value)
    return bool(figure and _RESULT.fullmatch(name) and float(value.strip(" %")))


def is_a_report(name: str, value: str) -> bool:
    """`loss: 0.5` and `accuracy: 0.9` say how the job is going, not how it was set up."""
    if not value[:1].isdigit():
        return False
    if _PROGRESS.fullmatch(name):
        return True
    measure = _DECIMAL.match(value) and measure_of(name)
    return bool(measure and not measure.is_vague and measure.end == len(name))
