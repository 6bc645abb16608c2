"""What the name of a figure says: what it measures, which way is better, and on which data."""

from functools import lru_cache
from typing import Literal, NamedTuple

from jobwatch import lazy_re as re

Split = Literal["training", "validation", "test"]

_HIGHER, _LOWER = True, False
# In the order in which people quote them.
_MEASURES = (
    (_LOWER, r"perple[xj]i[a-zäé]{2,4}|ppl|pplx|困惑度|перплексия"
             r"|パープレキシティ|퍼플렉시티"),
    (_HIGHER, r"accuracy|[amb]?acc|exact[ _]match|(?-i:EM)|pass(?=@)|top[ _-]?1|prec(?=@)"
              r"|rank-1(?!\d)|zero-?shot(?= (?:avg|average)$)"
              r"|genauigkeit|exactitud|acurácia|точность|准确率|正解率|정확도"),
    (_HIGHER, r"(?-i:mAP|MAP|AP)|(?<=[_/])map|m?ap(?=[@_]?\d)|m?iou|dice|dsc"),
    (_HIGHER, r"fb?1|auc|auroc|auprc|mcc|matthews|pearsonr?|spearmanr?|kappa"
              r"|ndcg|mrr|(?:hit|hr|rec|r|p)(?=@\d)|hits(?=@)|r\^?2|r²"),
    (_HIGHER, r"(?:sacre)?bleu|rouge(?:l|lsum)?|meteor|cider|chrf|psnr|ssim"),
    (_HIGHER, r"(?:success|win)[ _]rate|(?:inception|clip)[ _]?score"),
    (_LOWER, r"wer|cer|hd95|eer|fid|lpips|rmse|mae|mse|mape|bpb|bpc|bits[ _]per[ _]byte"),
    (_LOWER, r"nll|kld|kl[ _-]div(?:ergence)?|(?<=mean[ _])kl|kl(?=_mean)"),
    (_HIGHER, r"precision|recall|sensitivity|specificity|top[ _-]?5"),
    (_HIGHER, r"sqnr|cos(?:ine)?[ _]sim(?:ilarity)?|(?<=mean )similarity"),
)  # fmt: skip
# These are said of many things besides a finished model.
_VAGUE = ((_HIGHER, r"score|reward|return"), (_LOWER, r"error|err"), (_LOWER, r"loss"))
# In the order in which people quote their perplexities.
_CORPORA = (
    r"wiki(?:text)?(?:[ _-]?(?:2|103))?(?:-raw)?(?:-v1)?|wt-?2",
    r"c4(?:[_-]new)?",
    r"ptb(?:[_-]new)?",
)
_TASKS = (
    r"hellaswag|piqa|siqa|winogrande|boolq|openbookqa|obqa|arc[ _-](?:easy|challenge|[ec])|sciq"
    r"|lambada(?:_openai|_standard)?|c?mmlu(?:[_-]pro)?|gsm8k|(?:humaneval|mbpp)\+?|truthfulqa(?:_mc\d)?"
    r"|ifeval|gpqa|bbh|c-?eval|triviaqa|mathqa|mt-?bench|commonsense_?qa"
    r"|squad|[mq]nli|sst-?2|mrpc|imagenet(?:-?1k)?|cifar-?10{1,2}|(?:fashion-?)?mnist"
)


def word_pattern(alternatives: str) -> re.Pattern[str]:
    """Matches whole words, in prose and in `snake_case` alike."""
    return re.compile(rf"(?<![a-z0-9])(?:{alternatives})(?![a-z])", re.IGNORECASE)


_PATTERNS = [(higher, word_pattern(words)) for higher, words in (*_MEASURES, *_VAGUE)]
_CORPUS_PATTERNS = [word_pattern(rf"{each}(?!\d)") for each in _CORPORA]
_SPLITS: dict[Split, re.Pattern[str]] = {
    "training": word_pattern("train|training|trn"),
    "test": word_pattern("test|testing|tst|predict|holdout|held-out"),
    "validation": word_pattern("val|valid|validation|eval|evaluation|dev"),
}
_MISTAKES = word_pattern("error|err|loss")
DATASET = word_pattern(rf"(?:{'|'.join(_CORPORA)}|{_TASKS})(?!\d)")
SUMS_UP = word_pattern("all|avg|average|mean|overall|total")
STAGE = word_pattern(
    "quantized|quant|pruned|sparse|compressed|fine-?tuned|after|quantization|pruning|training"
)
BASELINE = word_pattern(
    "base|baseline|original|orig|reference|dense|unquantized|(?:fp|bf|f)(?:16|32)|before|initial"
)
SCHEME = word_pattern(
    r"(?:int|nf|fp|w|q)[1-8](?:[a_g]\w{1,8})?|[1-8][ -]?bits?|rtn|gptq|awq|hqq|wanda|sparsegpt|ours"
)


class Measure(NamedTuple):
    precedence: int
    """Lower is quoted first."""
    higher_is_better: bool
    start: int
    end: int
    """Where the name says it."""

    @property
    def is_perplexity(self) -> bool:
        return self.precedence == 0

    @property
    def is_vague(self) -> bool:
        return self.precedence >= len(_MEASURES)

    @property
    def is_loss(self) -> bool:
        return self.precedence == len(_PATTERNS) - 1


@lru_cache(maxsize=2048)
def measure_of(name: str) -> Measure | None:
    for precedence, (higher_is_better, pattern) in enumerate(_PATTERNS):
        if found := pattern.search(name):
            if not _MISTAKES.search(name, found.end()):
                return Measure(precedence, higher_is_better, *found.span())
            if "loss" not in name.lower():  # `top-1 error`, but `dice loss` is a loss
                return Measure(precedence, _LOWER, *found.span())
    return None


def split_of(name: str) -> Split | None:
    return next((split for split, pattern in _SPLITS.items() if pattern.search(name)), None)


def corpus_precedence(dataset: str) -> int | None:
    """For a text that perplexity is usually measured on, its place: WikiText-2 is 0."""
    return next((n for n, each in enumerate(_CORPUS_PATTERNS) if each.search(dataset)), None)
