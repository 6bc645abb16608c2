"""The words by which a line about a layer is understood. Each is a pattern without groups."""

LAYER = (
    r"(?i:layer|block|blk(?!\.)|schicht|couche|capa|camada|bloque|strato|livello|warstwa|katman|lớp"
    r"|слой|блок|шар)|层|層|레이어|レイヤー"
)
"""What a model's repeated unit is called, before its number."""

LAYER_LITERALS = (
    *("ayer", "AYER", "locks.", "blk.", ".h.", "_proj", "attn", "attention.", "mlp.", " fc1"),
    *(f"{block}{mark}" for block in ("lock", "LOCK") for mark in ("_0", "_1", "=", ":", '":')),
    *(f"{block} {mark}" for block in ("lock", "LOCK") for mark in "0123456789[ i#("),
    *("proxy err", "blk 0", "blk 1", "blk=", "features.0", "stages.0"),
    *(
        letter + number
        for letter in "LB"
        for number in ("0 ", "0:", "0]", "0/", "1/", "00 ", "01 ")
    ),
    *("loque ", "ivello ", "atman ", "Lớp ", "lớp ", "Шар ", "шар ", "个块"),
    *("chicht ", "ouche ", "apa ", "amada ", "trato ", "arstwa ", "лой ", "лок "),
    *("层", "層", "레이어", "レイヤー"),
)

_PARTS = r"attn\d?|attention|Attention|mlp|ffn|feed_forward|moe|mixer|experts?"
_LAST_PARTS = (
    r"fc[12]|w[qkvo123]|c_(?:attn|fc)|query_key_value|dense_\w{7}|(?:intermediate|output)\.dense"
)
MODULE = (
    # a path through a block's attention or MLP
    rf"(?:\w{{1,40}}\.){{0,3}}\w{{0,30}}?(?:{_PARTS})(?:\.(?!py\b)\w{{1,40}}){{1,5}}"
    # the last part of one
    rf"|\w{{1,30}}_proj|{_LAST_PARTS}|(?:attn|ffn)_(?:[qkv]|qkv|output|gate|up|down)"
)
SIGN_OF_A_MODULE = rf"{_PARTS}|_proj|{_LAST_PARTS}"
"""Every MODULE holds this, which is far quicker to search for."""
SHORT_MODULE = r"qkv|[qkvo]|up|gate|down"
"""As QuIP# and QTIP write them after a layer's number: `3_up`."""

WORK = {
    "quantizing": r"(?<![a-z_])(?:(?:q[uv]anti[sz]|cuantiz|quantifi)(?!ers?\b|y)[a-zéçãó]{0,8}+"
    r"|quant|ptq|gptq|awq|rtn|hqq|adaround|smoothquant|proxy[ _](?:err(?:or)?|loss))(?![a-z_])|量化|量子化|양자화|квант",
    "pruning": r"(?<![a-z_])(?:prun(?:e|ed|ing)|sparsif[a-z]{1,8}+|sparsegpt|wanda)(?![a-z_])"
    r"|剪枝|枝刈り|가지치기",
    "compressing": r"low-rank (?:compress|decompos|factor)|^reconstruction for\b",
}
"""By what the screen calls it. Searched for in lower case."""

NAME_OF_WORK = (
    r"quanti[sz]ation|quant\b|ptq|gptq|awq|rtn|hqq|smoothquant|sparsegpt|wanda|quantizelinear"
)
"""Loaders and compilers say these of each layer too, so they need a figure or a total."""

CALIBRATING = "calibrating"
"""Other jobs do this too."""

WORK_ON_WEIGHTS = {
    "compressing": r"\b(?:compress(?:ed|ing)?|slic(?:ed|ing)|decompos\w+|factori[sz]\w+|svd)\b",
    CALIBRATING: r"\bcalibrat",
}
"""These are said of much else, and count only beside a module's name or an error."""

HINTS = {
    "quantizing": r"\b(?:int[2-48]|nf4|[mn][xv]fp4|w[2-48]a\d{1,2}|[1-8][ -]?bits?|bpw|bits ?[=:] ?[1-8])\b",
    "pruning": r"\bsparsity\b",
}
"""Loaders and profilers say these of a module too, so they need a time."""

WORK_LITERALS = (
    *("uantiz", "uantis", "UANTIZ", "uantifi", "runing", "RUNING", "GPTQ", "AWQ", "ow-rank"),
    *("moothQuant", "parseGPT", "Wanda", "量化", "量子化", "양자화", "вант", "剪枝"),
)

UNNAMED_WORK = "processing"

OF_A_MODEL = (
    r"(?<![a-z])(?:model|sparsity|sparse|weights?|neurons?|heads|channels|filters|calib\w*|cuda|torch"
    r"|checkpoint shards|llama|qwen|mistral|gemma|bert|gpt|opt-\d|resnet|vit|\d+(?:\.\d)?b"
    r"|wanda|sparsegpt|magnitude|hessians?|perplexity|ppl|decoder|transformer)(?![a-z])|模型|稀疏"
)
"""Chains, graphs and caches are pruned too, by the block and by the layer."""

OTHER_JOB = (
    r"(?<![a-z])(?:prob(?:e|ing)|profil(?:ing|er)|benchmark|convert|distill|teacher|merg(?:e|ing)"
    r"|parity|compar(?:ing|ison)|(?:check|verify|validat)ing .{0,40}\b(?:port|against|outputs|numerics)"
    r"|patching|ablat|lens\b|sae\b|autoencoder|resharding"
    r"|dequant|editing|transferring|diff between|singular values|grad\w* ?(?:check|norms)"
    r"|(?:cach|extract|dump|sav)ing (?:\w+ )?(?:activations|hidden|features))"
)
"""A test, a benchmark or a study of a model has errors and times for each module too."""

MEASURING = (
    r"(?<![a-z])(?:max[ _-]?(?:abs|rel|err|diff)|abs[ _]diff|(?:mis)?match|ok\b|ref\b|grad|lora|activation"
    r"|latency|ema(?![a-z])|update|flops|toleran)"
)
"""Words of such a job's own lines. Above the layers, a quantizer says them too."""

GOING_THROUGH = (
    r"process(?:ing|ed)?|working|on|start(?:ing|ed)?|done|finished|completed?|took|after|in|of|time|elapsed"
    r"|s|secs?|seconds|layers?|blocks?|model|decoder|transformer|h|module|name|info|eta|total"
)
"""All that a script says whose lines name no work, of this kind or of another."""

OTHER_WORK = (
    r"\b(?:(?:un|re|off)?load|evaluat|eval\b|(?:un)?pack|sav[ei]|writ|dequant|skip|ignor|freez|frozen"
    r"|replac|regist|hook|assign|mov(?:ed|ing)|initiali[sz]|materiali[sz]|copy|copied|export|push|pull"
    r"|download|fetch|merg|wrap|patch|missing|unexpected|test|train|restor|resum|using|sync|ablat|prob(?:e|ing)"
    r"|compil|import(?:ed|ing)|min(?:ed|ing)|seal|commit|reading|forward|logit|extract)|评估|加载|保存"
)
"""What is done to layers before and after, or in jobs of other kinds."""

NO_WORK = (
    r"\b(?:pass(?:ed)?|allclose|[ar]tol|not (?:be )?(?:quantized|used))\b|^\(\w+\): \w+\("
    r"|\d ?(?:mm|cm|µm|px)\b|\w\.(?:cu|cc|cpp|c)\.o(?:bj)?\b|^\W{0,9}(?:prompt|question|answer|response|user|assistant):"
)
"""A test, a notice, a model's printed structure, a length, an object file, and a conversation."""

NEXT_STEP = (
    r"\b(?:evaluating|evaluation|packing|packed|sanity|sav(?:ed|ing)|total\b.{0,20}time)\b"
    r"|(?<![a-z])(?:perplexity|ppl|accuracy|acc|prec(?=@)|top-?1|wer|bleu|rouge|miou|f1|fid)(?![a-z])|评估|困惑度|保存"
)
"""What a script turns to once its layers are through."""

DONE = r"\b(?:done|finish(?:ed)?|completed?|took)\b|完成|完了|완료|[✓✔✅]"

ITERATION = r"\b(?:iter(?:ation)?|epoch|step|batch)\W{0,3}\d"

PROSE = r"\b(?:the|is|are|was|an?|that|this|which|will|would|can|we|you|it|be)\b"

ERROR = (
    r"(?<![a-z])(?:(?:rel|abs|sq|[qwh])?err(?:or|eur|ore|o)?|loss|(?:rel|nr|[rnw])?mse|mae|l2|recon|distortion"
    r"|delta|rel$|frob(?:enius)?|resid(?:ual)?$|kld?|fehler|verlust|perte|pérdida|perda|błąd|hata|sai số"
    r"|ошибка|похибка)(?![a-z])|ε|误差|誤差|损失|損失|오차|손실"
)
OTHER_ERROR = (
    r"(?<![a-z])(?:val|before|pre|init(?:ial)?|start|orig(?:inal)?|base(?:line)?|std|prev)(?![a-z])"
)
"""An error that is only there to compare with."""

RIVAL_ERROR = r"(?<![a-z])(?:rtn|naive|nearest|magnitude)(?![a-z])"
"""That of a simpler method, which counts where the line has no other."""

TIME = (
    r"(?<![a-z])(?:time|[dδ]t|dur(?:ation)?|took|elapsed|secs?|seconds|zeit|temps|tiempo|tempo|время)(?![a-z])"
    r"|\(s\)|^s$|时间|時間|耗时|用时|시간"
)
PART_TIME = r"(?<![a-z])(?:fwd|forward|hessian|load(?:ing)?|data|eval)[ _](?:time|took|sec)"
TIME_LEFT = r"(?<![a-z])(?:eta|remaining|left|est(?:imated)?)(?![a-z])|剩余|预计"
TIME_SO_FAR = r"(?<![a-z])(?:total|cumulative|overall)(?![a-z])|总|累计"

BITS = r"(?<![a-z])(?:w?bits?|bpw|bitwidth)(?![a-z])"
