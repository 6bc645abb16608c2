"""Whether a sentence says that work is over, and what work. It goes by classes of words."""

from typing import NamedTuple

from jobwatch import lazy_re as re
from jobwatch.model.endings import Scope
from jobwatch.parsers.outline import whatever_the_digits

LITERALS = (
    "omplete", "OMPLETE", "inish", "INISH", "Done", " done", "done ", "DONE", " ended", "Ended", "ENDED",
    "ucceeded", "Success!", "uccessful!", "oncluded", "END", "End ", "ob End", "ob end", "ng End", "ng end", "in end", "Ending ",
    "ng over", "ng Over", "is over", "ed successfully", "fully trained", "fully quantized", "fully pruned", "ed and saved",
    "ls trained", "Trained in", "onverged", "nvironment solved", "epochs reached", "iterations reached", "steps reached",
    "inal model", "inal Model", "inal checkpoint", "esults saved", "esults written", "been saved", "are saved", "inal weights", "inal adapter", "uantized model saved", "runed model saved", "rained model saved",
    "raining time", "raining Time", "raining took", "raining cost", "raining duration", "for training:",
    "Total time", "Total Time", "otal run", "otal Run", "otal execution", "otal Execution", "otal elapsed", "otal Elapsed",
    "完成", "完毕", "结束", "完了", "終了", "완료", "종료",
    "reinamento ", "ntrenamiento ", " terminé", "abgeschlossen", "ompletato", "авершен",
)  # fmt: skip

_CLASSES = {
    # It is over.
    "E": "finish finished complete completed done end ended ending over succeeded concluded",
    # What is: the job, its main work, or what that work may also do on its way.
    "J": "job script pipeline program everything",
    "W": "train training pretraining pre-training finetuning fine-tuning finetune fine-tune tuning"
    " learning quantization quantisation quantizing pruning distillation experiment run sweep"
    " cross-validation search",
    "P": "evaluation eval evaluating test testing validation inference prediction generation"
    " sampling conversion compression processing benchmark benchmarking installation download build"
    " optimization optimisation analysis simulation task",
    # Verbs that name their work: `model trained`.
    "V": "trained quantized quantised pruned fine-tuned finetuned",
    "A": "all",
    "S": "jobs tasks steps runs experiments epochs iterations folds seeds trials models trainings"
    " evaluations tests processes downloads",
    # It is not over yet, or it is one item of many, or only a preparation.
    "X": "not no will would should may can until when once if before after waiting wait to be"
    " almost nearly estimated expected already never previous last first next this each every one"
    " epoch step iter iteration batch fold seed trial round stage layer block module client worker"
    " local shard chunk episode rank sample file data dataset tokenizer warmup warm-up sanity"
    " initial setup loading checkpoint inner sub",
    # These add nothing.
    "": "the is has have was been are were now successfully normally fully and & of for with id"
    " model network slurm pbs process execution running loop session phase fine",
}
_CLASS_OF = {word: letter for letter, words in _CLASSES.items() for word in words.split()}
# `?` is any other word, `N` a number and `n` a name such as `fit_v2`. The noun that comes last
# is what the sentence is about, so `training plot done` says nothing.
_SUBJECT = r"(?:[WP]*J[WP]?[Nn]{0,2}|[WP]+(?:n|N\??S)?|A[WP]*(?:N?\??S|J)?|N?S)"
_SENTENCE = re.compile(rf"(?:[?n]{{1,2}}(?=[JWP]))?{_SUBJECT}?E+|E+{_SUBJECT}")
_OF_A_MODEL = re.compile(r"(?i)(?=.*\bmodels?\b)(?=.*\b(?:successfully|and saved|all)\b)")
_CLAUSE_ENDS = re.compile(
    r"[.!:,;](?:\s|$)|[.!]{2}|\s?[(|\]]|\s[-–—]|[^\w\s'\"&%./?-]|\s(?:at|in|on|after|to)\b"
    r"|(?<!^[Dd]one)(?<!^[Ff]inished)\swith\b|\swithout\b|\sand the\b"
)
_JOBS_NAME = re.compile(r"(?<=\d) \(\S{1,60}\)")
_NAME = re.compile(r"[^/%]*[_\d'\"][^/%]*")
_IDLE_WORDS = re.compile(r"\bbatch(?= job)|\band sav(?:ed|ing)\b")
# What may follow a bare `Done`: nothing that makes it one item of many.
_SUMS_UP = re.compile(
    r"(?i)\W*+$| (?:at|in|after):? \w| on:? .*\d:\d\d|: \d|\W+(?:\w+ )?(?:saved|results|best|total|final|elapsed|exiting)\b"
)
_LONGEST = 120
_IS_OVER = re.compile(
    r"""(?ix) (?-i:END)\ \d{1,12}:\ \S(?P<job>)
    | converged\ (?:after|in|at)\ (?:\w+\ )?\d | environment\ solved\b | final\ model\ saved\b
    | max(?:imum)?\ (?:number\ of\ )?(?:epochs|iterations|steps)\ reached\W*$
    | total\ training\ (?:time|duration)\W{1,3}\d
    | (?: (?:所有|全部)?(?:模型)?(?:训练|微调|量化|剪枝|实验|任务|全部)已?(?:全部)?(?:完成|结束|完毕)
        | (?:学習|訓練)が?(?:完了|終了) | (?:학습|훈련|모든\ \S{1,12})이?\ (?:성공적으로\ )?(?:완료|종료)
        | (?:treinamento|entrenamiento)\ (?:conclu[ií]do|finalizado|completado|terminado)
        | entra[iî]nement\ terminé | (?:training|addestramento)\ (?:abgeschlossen|completato)
        | обучение\ завершено ) (?!\W{0,3}\d)
    | (?P<part> (?:评估|测试|推理)?完成\W*$ | success(?:ful)?!+\W*$
        | (?:training\ (?:time|took)|total\ (?:run\ ?|running\ |execution\ )time)\W{1,3}\d )
    """
)
_WINDS_UP = re.compile(
    r"""(?ix) (?:job\ )?end(?:ing)?[\ _]?(?:time|date)\b\W{0,3}(?:is\ )?\ *\w.*\d:\d\d
    | (?: total\ (?:elapsed\ )?time(?:\ (?:elapsed|taken|cost|used|spent))? | trained\ in
        | training\ (?:cost|duration) | time\ (?:taken\ )?for\ training )\W{1,3}\d
    | (?:all\ |final\ )?results\ (?:(?:have\ been|are|were)\ )?(?:saved|written)\ (?:to|in|at)\b
    | saved\ (?:the\ )?final\ (?:model|checkpoint|weights|adapter)
    | (?:final\ (?:model\ \w+|checkpoint|weights)|(?:final\ |quantized\ |pruned\ |trained\ )model)\ saved\b
    """
)


# Ornaments, clocks and the debris of a logger's prefix.
_LEAD = re.compile(
    r"""(?x) (?: [^\w+"'$]++ | (?:[A-Z][a-z]{2}\ +){1,2}\d\d?\ (?=\d\d:)
               | \d{1,4}(?:[/-]\d{1,4}){2} | \d++\.\d++s(?:\ \d++)?
               | \d\d?:\d\d[\d:.,]*+(?:\ [AP]M\b)?(?:(?:\ [A-Z]{2,4}\b){0,2}\ 20\d\d)? ){0,12}+"""
)
_LATER_CLAUSE = re.compile(r"[\])]\W*+|[.!:](?:\s\W*+)|\s[-|>]+\s+")
# What stands before a later clause makes it one item's, a tracker's, another speaker's, or code.
_NOT_ITS_OWN = re.compile(
    r"""(?ix) ["'`${}] | \w= | (?<![\d/])\d+/\d+(?![\d/]|\ \d\d:) | ^\+ | (?:\b[a-z]+\ ){6}
    | (?<![a-z])(?: epoch|step|iter\w*|batch|fold|seed|trial|round|stage|layer|block|client|worker|shard|chunk|episode|task
        |data\w*|tokenizer|warn\w*|not|if|when|user|assistant|prompt|response|output|input|text|answer|sample|said|echo|print
        |wandb|swanlab|neptune|comet|mlflow|clearml|trackio
      )(?![a-z])"""
)
_LONGEST_LEAD = 120


class Closing(NamedTuple):
    scope: Scope
    bare: bool = False
    """It names no work, so it may be the answer to the line above: `Done.`"""


@whatever_the_digits
def closing_in(message: str) -> Closing | None:
    """By its first clause; or by a later one that names the work, whatever logger came first."""
    sentence = _from_its_first_word(message)
    if scope := _scope_of(sentence):
        return Closing(scope, not _classes_of(_first_clause(sentence)).strip("E"))
    for cut in _LATER_CLAUSE.finditer(message, 0, _LONGEST_LEAD):
        before, sentence = message[: cut.start()], _from_its_first_word(message[cut.end() :])
        if _NOT_ITS_OWN.search(before):
            break
        if scope := _scope_of(sentence):
            bare = not _classes_of(_first_clause(sentence)).strip("E")
            if cut[0].startswith("]"):
                return Closing(scope, bare)
            if scope in (Scope.WORK, Scope.JOB):
                return Closing(Scope.WORK)
    return None


def _from_its_first_word(text: str) -> str:
    lead = _LEAD.match(text)
    return text[lead.end() :] if lead else text


def _scope_of(sentence: str) -> Scope | None:
    if said := _IS_OVER.match(sentence):
        return {"job": Scope.JOB, "part": Scope.PART}.get(said.lastgroup or "", Scope.WORK)
    if _WINDS_UP.match(sentence):
        return Scope.WINDING_UP
    clause = _first_clause(sentence)
    classes = _classes_of(clause)
    if classes in ("V", "AV", "ASV") and _OF_A_MODEL.match(clause):
        return Scope.WORK
    if not _SENTENCE.fullmatch(classes):
        return None
    if "W" in classes or "S" in classes:
        whole = classes.strip("E") in ("AS", "ANS") and re.search(
            r"(?i)job|task|step|run|exper", clause
        )
        return Scope.JOB if whole and not _goes_on(sentence, clause) else Scope.WORK
    if not classes.strip("E"):
        return Scope.PART if _SUMS_UP.match(sentence, len(clause)) else None
    if "P" in classes or classes[0] in "?n":
        return Scope.PART
    return None if "A" in classes and _goes_on(sentence, clause) else Scope.JOB


def _first_clause(sentence: str) -> str:
    sentence = _JOBS_NAME.sub("", sentence[:_LONGEST])
    return _CLAUSE_ENDS.split(sentence, maxsplit=1)[0].rstrip(" .-")


def _goes_on(sentence: str, clause: str) -> bool:
    """As prose does: `All done, said the fox`."""
    return sentence.startswith(",", len(clause))


def _classes_of(clause: str) -> str:
    return "".join(map(_class_of, _IDLE_WORDS.sub("", clause.lower()).split()))


def _class_of(word: str) -> str:
    if word in _CLASS_OF:
        return _CLASS_OF[word]
    if word.endswith((".py", ".sh")):
        return "P"
    return "N" if word.isdecimal() else "n" if _NAME.fullmatch(word) else "?"
