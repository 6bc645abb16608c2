"""The checkpoints that a job says it saves, and those that it resumes from."""

from collections.abc import Iterator

from jobwatch import lazy_re as re
from jobwatch.model import caps
from jobwatch.model.section import Event
from jobwatch.model.training.attempts import Resumed
from jobwatch.model.training.checkpoints import CheckpointSaved
from jobwatch.parsers.format import Example, Format
from jobwatch.parsers.line import Line

_KINDS = (
    "model",
    "best",
    "final",
    "latest",
    "last",
    "new",
    "a",
    "the",
    "full",
    "training",
    "adapter",
    "lora",
)
_KIND = rf"(?:(?:{'|'.join(_KINDS)})\ ){{0,3}}"
_CHECKPOINT = r"(?:checkpoints?|ckpt)"
_WEIGHTS = r"\w\.(?:pth\.tar|pth?|ckpt|safetensors|h5|hdf5|keras|pdparams|caffemodel)(?!\w|\.\w)"
_WEIGHTS_FILE = re.compile(
    rf"""(?:^|(?<=[\s'"(\[→>至到]))[^\s'",()\[\]→>至到]{{0,500}}?{_WEIGHTS}"""
)
# `saved best model (val 0.3) to a.pt`, but not `saved predictions to a.pt`
_TO_WEIGHTS = (
    r"(?:\ [\w-]{1,30}(?=\ (?:model|weights)))?"
    rf"(?:\W{{0,4}}(?:{'|'.join(_KINDS)}|weights|ema|lora|to|at|as|in|from)\b|\ \([^()]{{0,80}}\)){{0,6}}"
    rf"[至到]?\W{{0,5}}\S{{0,500}}?{_WEIGHTS}"
)
_SAVED = re.compile(
    rf"""
      \b(?:sav(?:ed|ing)|wrote|writing)\ {_KIND}{_CHECKPOINT}\b(?!\ shards|\ every)
    | \b{_CHECKPOINT}\ (?:of\ size\ [\d.]+\ \w+\ |\S{{1,200}}\ )?(?:is\ |was\ |successfully\ )?
      (?:saved|written)\b
    | (?P<model>\bsav(?:ed?|ing)\ {_KIND}(?:model|weights|adapter|{_CHECKPOINT}|(?:current\ )?state)
                (?:\ and\ optimizer(?:\ states?)?)?(?=\ (?:to|at)\b)
              | \[{_CHECKPOINT}\]\ saved\b | \bsnapshotting\ to\ binary\ proto\ file
              | (?<!\S)(?=[^\s'"]{{0,500}}?{_WEIGHTS}\ (?:is\ |was\ )?saved\b)
              | \bmodel\ saved(?=\ (?:to|at|as|in)\b|:|\ ->|\ →)
              | (?:\b(?:sav(?:ed?|ing)|wrote|optimizer\ stripped)\b|保存)(?={_TO_WEIGHTS}))
    | \bbest\ (?:model|{_CHECKPOINT})\ path(?=:\ \S{{0,500}}?{_WEIGHTS})
    """,
    re.VERBOSE | re.IGNORECASE,
)
_RESUMED = re.compile(
    rf"""
      \bresum(?:ed|ing|e(?=\ training\ from))\ (?:(?:training|run|model)\ )?
      (?: (?:from|at)\ {_KIND}
          (?={_CHECKPOINT}|(?:global[\ _])?step|iter|epoch|\S*[/.]\w|(?!scratch|beginning|start)\w+$)
        | (?={_CHECKPOINT}|epoch:|\S+\ from\ epoch) )
    | (?:^|(?<=[-\]:>|]\ ))resume\ (?:from\ (?:{_CHECKPOINT}:?\ )?|{_CHECKPOINT}\ )
      (?=(?:step|iter\w*|epoch)\ [1-9]|\S*/\w|\S*{_WEIGHTS})
    | \b(?:resumed\ |continuing\ (?:training\ )?from\ )(?=(?:global\ )?(?:step|iter\w*|epoch)\ [1-9])
    | \bloaded\ checkpoint\ from(?=.*\ at\ iteration\ +[1-9])     # Megatron
    | \brestored\ all\ states\ from\ the\ checkpoint              # Lightning
    | (?P<loaded>\b(?:load|restor)(?:ed|ing)\ {_KIND}{_CHECKPOINT}\b(?!\ shards)
               | \b(?:restor(?:ed|ing)(?:\ parameters)?|restarting)\ from\b
               | \[resume\] | \bstart(?:s|ing)\ (?:training\ )?(?:at|from)(?=\ (?:step|iter\w*)\ \d\d) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The patterns are dear, so each is tried only where one of its verbs is.
_SAVING = ("sav", "wrote", "writ", "stripped", "snapshot", "best ", "保存")
_SAVES = re.compile(
    r"sav(?<!\wsav)(?<!--sav)(?:ed?|ing)\b|writ(?:ing|ten)|wrote|stripped|snapshot|best |保存"
)
_RESUMING = ("resum", "continuing", "restor", "start", "loaded ", "loading ")
_RESUMES = re.compile(
    rf"resum|continuing|restor|restarting|start(?:s|ing) |load(?:ed|ing) {_KIND}{_CHECKPOINT}"
)
_DENIED = re.compile(
    r"(?i)\b(?:no|not|never|cannot|error|fail\w*|skip\w*|will|if|when|while|before)\b|[(=]['\"]|--\w"
)
_WENT_WRONG = re.compile(r"(?i)(?:^| )(?:failed|skipped|error)\b")
_PATH = re.compile(
    r"""(?:^|\ (?:to|at|in|into|as|from|under)|:|->)\ *+['"]?
    (?P<path>(?=[^\s'",]*(?:[/\\]|[-_.]\w))(?![\d.:/-]++(?:s|ms)?(?!\w))[^\s'",()\[\]]{1,500})
    | \ (?:to|in)\ (?P<word>[A-Za-z]\w{0,80})\.{0,3}$""",
    re.VERBOSE,
)
_COUNT = r"(\d{1,3}(?:,\d{3}){1,3}|\d{1,12})"
_STEP = re.compile(
    rf"""
      (?:iteration|iter|step)s?[\ :=]{{1,12}}{_COUNT} | \b{_COUNT}\ (?:steps|iterations|updates)
    | ^\ for\ {_COUNT}\ into | (?:step|iter|iteration)[-_]?{_COUNT}(?![\w-])
    | {_CHECKPOINT}-{_COUNT}(?![\w-]|\.\w)
    """,
    re.VERBOSE | re.IGNORECASE,
)
# DeepSpeed tells of each file in a checkpoint's folder.
_PART = re.compile(r"/[^/]*_(?:model|optim)_states\.pt$")


def _saves(log: str, name: str | None, step: int | None) -> Example:
    return Example(log, {"checkpoint": {"name": name, "step": step}})


def _resumes(log: str, step: int | None) -> Example:
    return Example(log, {"events": [{"kind": "resumed", "step": step}]})


class Checkpoints(Format):
    name = "checkpoints"
    reads = "`Saving model checkpoint to PATH`, `Resuming from PATH` and their like"
    checked_against = "its examples"
    claims = False
    literals = (
        *("heckpoint", "ckpt", "esuming ", "esumed ", "esume training", "ontinuing training from"),
        *("esume from", "ontinuing from", "estored from", "[resume]", "dapter to"),
        *("tarts at step", "tarting from step", "tarting from iter"),
        *("odel to", "odel at", "odel saved", "eights to", "state to"),
        *(".pt", ".safetensors", ".h5", ".hdf5", ".keras", ".pdparams", ".caffemodel"),
    )
    literals_decide = True
    examples = (
        _saves("Saving model checkpoint to runs/7/checkpoint-500", "runs/7/checkpoint-500", 500),
        _saves(
            "  successfully saved checkpoint from iteration     400 to /scratch/7 [ t 1/1, p 1/1 ]",
            *("/scratch/7", 400),
        ),
        _saves("Checkpoint saved: runs/7/last.pt", "runs/7/last.pt", None),
        _saves("saving checkpoint to out", "out", None),
        _saves("Saved checkpoint at step 1,500 in 3.2s", None, 1500),
        _saves("Model checkpoint of size 2.47 GiB saved to out/epoch_0", "out/epoch_0", None),
        _resumes("Resuming from checkpoint runs/7/checkpoint-500", 500),
        _saves(
            "Saving model checkpoint: o/global_step8/mp_rank_00_model_states.pt",
            "o/global_step8",
            8,
        ),
        _saves("Saved checkpoint c/last.pt (epoch 3 @ 2850 updates, score 5.1)", "c/last.pt", 2850),
        _resumes("Resuming training from out", None),
        _resumes("  Continuing training from global step 1200", 1200),
        _resumes("  successfully loaded checkpoint from /ckpt [ t 1/1 ] at iteration 900", 900),
        _resumes("Restored all states from the checkpoint at epoch=3-step=1240.ckpt", 1240),
    )

    def parse(self, line: Line) -> Iterator[Event]:
        text = line.text[-caps.TEXT :]  # before that is a script's text, or a bar's frames
        lower = text.lower()
        if "checkpoint shards" in lower:
            return
        saves = any(map(lower.__contains__, _SAVING)) and _SAVES.search(lower)
        found = saved = _SAVED.search(text) if saves else None
        resumes = not saved and any(map(lower.__contains__, _RESUMING))
        if resumes and (verb := _RESUMES.search(lower)):
            found = _RESUMED.search(text, max(verb.start() - 8, 0))
        if found is None or _DENIED.search(text[max(found.start() - 24, 0) : found.end()]):
            return
        rest = text[found.end() :]
        if found[0].lower().endswith("checkpoint") and rest[:1] in ("-", "_", "/"):
            rest = text[found.end() - len("checkpoint") :]
        elif not saved:
            rest = re.sub(r"^(?:checkpoint|ckpt)(?=[ :]|$)", "", rest)
        path = _PATH.search(rest)
        file = _WEIGHTS_FILE.search(rest.lstrip(":\N{FULLWIDTH COLON}")) if saved else None
        name = file[0] if file else path and (path["path"] or path["word"]).rstrip(".;:")
        name = name and _PART.sub("", name)
        counted = _STEP.search(rest)
        step = int(counted[counted.lastindex or 0].replace(",", "")) if counted else None
        if _WENT_WRONG.search(rest):
            return
        if saved:
            said_saved = not re.match(r"(?i)saving|writing", found[0])
            yield CheckpointSaved(name, step, confirmed=said_saved, sure=not saved["model"])
        elif step != 0 and not rest.endswith(("None", "False")):
            yield Resumed(name, step, sure=not found["loaded"])
