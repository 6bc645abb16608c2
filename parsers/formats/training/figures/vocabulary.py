"""What the names in a training line mean."""

from functools import lru_cache
from typing import Literal

from jobwatch import lazy_re as re

Scope = Literal["training", "validation"]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


TRAINING = _set("train training trainig trn tr")
VALIDATION = _set(
    "val va vali valid validation validate validating eval evaluation evaluating evaluate"
    " test testing te tst dev holdout heldout sanity predict predicting"
)
TEST = _set("test testing te tst")
EPOCH = _set("epoch epochs ep epo epch")
STEP_PREFERENCE = {
    word: rank
    for rank, words in enumerate(
        (
            "step steps update updates gstep globalstep timestep timesteps numsteps",
            "iter iters iteration iterations itr it",
            "batch batches minibatch episode round generation",
        )
    )
    for word in words.split()
}
NUMBERING = _set("idx index id no nr num number count cnt")
# `global_step` counts; `warmup_step`, `f1_epoch` and `time per iteration` do not.
OF_A_COUNTER = TRAINING | _set("global cur curr current optim optimizer opt num n trainer update")
NO_COUNTER = _set(
    "warmup micro max min per time loss best last save log accum accumulation decay total"
    " skipped nan every"
)
LOSS = _set("loss losses xent")
# Beside these, a bare `train 3.1 | val 3.2` is of losses.
OF_A_LANGUAGE_MODEL = _set("ppl perplexity bpb bpc bpd tok tokens mfu")
LEARNING_RATE = _set("lr learning")
QUALITY = _set(
    "loss acc accuracy acc1 acc5 top1 top5 prec precision recall f1 auc auroc map miou iou dice"
    " ppl perplexity bpb bpc bleu rouge wer cer psnr ssim fid mse mae rmse r2 nll kl entropy"
    " reward rewards"
)
# These are said of many things besides a model.
VAGUE_QUALITY = _set("return score err error train val valid")
SPEED = _set("tps mfu tflops throughput wps ips fps tok tokens sec")
SETTING = _set(
    "size seqlen seq workers seed decay momentum every interval freq coef coeff factor"
    " warmup patience dropout beta1 beta2 eps fn type"
)
# The last word of a name that tells who or when, not how well.
IDENTITY = _set(
    "rank pid id idx index port line job node gpu device cuda worker process task fold trial run"
    " code version num timestamp ts date eta remaining left created info debug warning percentage progress"
)
PLAIN_LOSS = LOSS | _set(
    "total tot overall all sum joint combined lm reduced step batch minibatch iter current cur"
    " global set last"
)
# What a model is commonly trained on. These stand in where nothing is called a loss.
OBJECTIVES = _set("ce nll bce crossentropy objective elbo")
PENALTIES = _set("kl kld reg")
TRAINING_ERRORS = _set("mse l1")
MEAN_LOSS = _set("avg average averaged ave mean running epoch smooth smoothed ema moving")
NO_LOSS = _set(
    "scale scaler weight ppl best min max lowest std var ratio diff delta change time final"
    " initial target prev previous packet grad net"
)
# In the order in which they are replaced: the longer first.
CHINESE = {
    **dict.fromkeys(("训练次数", "训练步数", "步数", "步骤"), "step"),
    **dict.fromkeys(("迭代次数", "迭代"), "iter"),
    **dict.fromkeys(("验证集上的", "验证集", "验证"), "val"),
    **dict.fromkeys(("测试集上的", "测试集", "测试"), "test"),
    **dict.fromkeys(("训练集上的", "训练集", "训练"), "train"),
    **dict.fromkeys(("损失值", "损失"), "loss"),
    **dict.fromkeys(("准确率", "正确率"), "accuracy"),
    "轮次": "epoch",
    "批次": "batch",
    "学习率": "lr",
    "平均": "avg",
    "整体": "",
}
TRANSLATIONS = {
    **dict.fromkeys(("época", "époque", "эпоха", "エポック", "에폭", "에포크"), "epoch"),
    **dict.fromkeys(("pérdida", "потери", "損失", "손실"), "loss"),
}
FILLER = _set("a an and at by for from in is of on the to was with after than")

_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+")
_GLUED_LOSS = re.compile(r"(?<=[a-z]{2})(?=loss$)|(?<=^loss)(?=train|val|test|total|avg)")
_SHORT_FORMS = {"vloss": "val loss", "tloss": "train loss"}
_LONE_WORD = re.compile(r"(?<![\w./-])[A-Za-z]++(?![\w/-]|\.\w)")


def words_of(name: str) -> list[str]:
    """`valLoss`, `val/loss` and `Val Loss` are all `val`, `loss`."""
    return list(_words_of(name))


@lru_cache(maxsize=256)
def _words_of(name: str) -> tuple[str, ...]:
    words = map(str.lower, _WORD.findall(name.replace("mAP", "map").replace("IoU", "iou")))
    unglued = (_SHORT_FORMS.get(word) or _GLUED_LOSS.sub(" ", word) for word in words)
    return tuple(" ".join(unglued).split())


def is_no_metric(name: str, words: list[str]) -> bool:
    """An id, a time of day, a setting or prose. `tokens/s/gpu` only ends like an id."""
    if not words or "the" in words or not SETTING.isdisjoint(words):
        return True
    return words[-1] in IDENTITY and "per" not in words and "/s" not in name


def scope_of(words: list[str]) -> Scope | None:
    for word in reversed(words):
        if word in VALIDATION:
            return "validation"
        if word in TRAINING:
            return "training"
    return None


def lone_words(text: str) -> list[str]:
    """Words that stand alone, and are no part of a path, an identifier or a logging prefix."""
    return [word.lower() for word in _LONE_WORD.findall(text.rpartition("INFO")[2])]
