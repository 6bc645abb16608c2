"""Masks tokens, keys and passwords, in free text and in named settings."""

from typing import Any

from jobwatch import lazy_re as re

MASK = "***"

_TOKENS = r"""
    (?<![A-Za-z0-9])
    (?: hf_[A-Za-z0-9]{30,} | api_org_[A-Za-z0-9]{30,}           # Hugging Face
      | wandb_v1_[\w-]{30,} | local-[0-9a-f]{40}
      | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,} | glpat-[\w-]{20,}
      | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{35} | ya29\.[\w-]{20,}
      | (?:sk|nvapi|pypi)-(?=[\w-]{0,60}?[A-Za-z0-9]{20})[\w-]++
      | (?:hf_|gh[pousr]_|github_pat_|wandb_v1_)[A-Za-z]*\d\w*+(?=…)  # cut to fit a line
      | xox[abeprs]-[\w-]{10,}
      | eyJ[\w-]{10,2000}+\.eyJ[\w-]{10,}+\.[\w-]++ )            # a JSON web token
"""
# Each of these is kept, and the word after it is masked.
_LEADS = r"""
      ://[^\s/:@]{0,200}+:(?=[^\s/]{1,400}[@…])(?P<in_url>)
    | \b(?:Bearer|Authorization["']?:\ ["']?(?:Basic|[Tt]oken))\ (?=[\w.~+/=-]{8})
    | \bwandb\ login\ (?:--\w+\ )?(?=[0-9a-f]{40})
    | \bJOBWATCH_SEND[=:]\ ?["']? | --send[=\ ]["']?(?=\w+://)
    | hooks\.slack\.com/services/ | discord(?:app)?\.com/api/webhooks/
    | [?&](?:sig|key|(?:X-Amz-|X-Goog-)?Signature)=
"""
_BY_SHAPE = re.compile(
    rf"""{_TOKENS} | (?P<lead>{_LEADS}) (?(in_url)[^\s/]{{1,400}}(?=[@…])|[^\s"'&]++)""", re.VERBOSE
)
_NAME_ENDS = "key|ken|ret|ord|swd|ass|ial|als|ase|pwd|pat|uth"
_SIGN_OF_A_NAME = re.compile(rf"""(?:{_NAME_ENDS})["' :=]""")  # far quicker to search for
_BY_NAME = re.compile(
    rf"""(?<![\w.-])(?P<name>[\w.-]{{1,80}}+)(?<={_NAME_ENDS})
        (?P<joint>["']?\ {{0,40}}+[:=]\ {{0,40}}+|\ \.{{3,80}}+\ |\ )
        (?=(?P<value>"[^"]{{1,400}}+"|'[^']{{1,400}}+'|[^\s"',;&)}}\]]{{1,400}}+))""",
    re.VERBOSE | re.IGNORECASE,
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ALWAYS = re.compile(r"\b(?:secret|password|passwd|passphrase|pwd|credentials?|apikey)$")
# Most tokens of an ML job are a vocabulary's, and most keys a dict's.
_OWNED = re.compile(
    r"\b(?:api|access|auth|secret|private|session|refresh|bearer|license|account|ssh|master|app|bot"
    r"|hf|hub|huggingface|wandb|github|gh|gitlab|aws|azure|openai|anthropic|slack|comet|neptune|ngc"
    r"|db|ci job) (?:token|key|pat|pass)$"
)
_MAYBE = re.compile(r"\b(?:token|key|auth)$")
_LOOKS_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?=.*[A-Za-z0-9]{12})[\w.~+/=:-]{16,}")
_NO_VALUE = frozenset(("", "none", "null", "true", "false", "~"))


def masked(text: str) -> str:
    """`text` without what is shaped like a credential, or is named as one."""
    pieces, at = [], 0
    for found in _BY_NAME.finditer(text) if _SIGN_OF_A_NAME.search(text.casefold()) else ():
        name, value = found["name"], found["value"]
        joined = found["joint"] != " " or (name.startswith("--") and not value.startswith("--"))
        if found.start() >= at and joined and _is_secret(name, value.strip("\"'")):
            pieces += [text[at : found.end()], MASK]
            at = found.end("value")
    text = "".join(pieces) + text[at:]
    return _BY_SHAPE.sub(lambda found: (found["lead"] or "") + MASK, text)


def masked_data(data: Any) -> Any:
    """Lists and dicts as JSON has them, with every text in them masked."""
    if isinstance(data, dict):
        return {masked(key): masked_data(each) for key, each in data.items()}
    if isinstance(data, list):
        return [masked_data(each) for each in data]
    return masked(data) if isinstance(data, str) else data


def masked_setting(name: str, value: str) -> str:
    """The value to show. That a secret is unset is worth knowing, and is kept."""
    return MASK if _is_secret(name, value) else masked(value)


def _is_secret(name: str, value: str) -> bool:
    if value.lower() in _NO_VALUE or name in ("PWD", "OLDPWD"):
        return False
    words = " ".join(_WORD.findall(name)).lower()
    if _ALWAYS.search(words) or _OWNED.search(words):
        return True
    return bool(_MAYBE.search(words) and _LOOKS_RANDOM.fullmatch(value))
