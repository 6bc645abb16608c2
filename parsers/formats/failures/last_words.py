"""What the lines just above a closing line or an exit say about it."""

from collections.abc import Sequence

from jobwatch import lazy_re as re
from jobwatch.parsers.formats.failures.traceback_lines import is_exception
from jobwatch.parsers.line import Line
from jobwatch.parsers.wording import carries_on

LINES = 8
"""A program that gives up may still print a stack, or where to find help."""

_GRAVE = re.compile(
    r"""(?ix) (?<![\w-])(?<!non\ )(?<!not\ )
    (?: fatal\ (?:error|exception|signal) | (?-i:(?:\w+_)?FATAL|CRITICAL) | panic(?:ked)?: | abort(?:ing|ed)\b
      | stack\ ?trace:?$ | backtrace:$ | core\ dumped | giving\ up | cannot\ continue
      | (?:unhandled|uncaught)\ exception | call\ last\):\\n | stack\ traceback: ) (?!\W{1,3}(?:0|false)\b)
    """
)
_ERROR = re.compile(
    r"""(?ix) (?-i:\bERROR\b)(?!\W{0,3}(?:[\d.]|rate)) | ^\S{1,60}:\ \w{1,30}\ error:\ [a-z] | ^usage: | ^Try\ '.*--help' | ^\S{1,200}:\ line\ \d+:\ (?!cd:|source:|module:)
    | exiting\ because | is\ not\ recognized\ as
    | ^\W*(?:\S{1,60}:\ )?(?:error|fatal|exception)\b(?!\W{0,3}(?:[\d.]|rate|bar|analys|count))
    | (?:\brc|\bret|exit|status|return(?:ed)?(?:\ value)?|code)[\ :=]{1,3}-?(?![2-5]0\d)[1-9]\d{0,2}(?::\d+)?\W*$
    """
)
# The words in which programs, libc, the signals and Python's own exceptions tell of trouble.
_BAD = re.compile(
    r"""(?ix) (?<![\w/.=-])(?<!0\ )(?<!no\ )(?<!without\ )
    (?: (?: not | cannot | \w+n't | unable | failed | fail(?:s|ure|ing)? | died | dead | crash(?:ed)? | killed | interrupted
          | missing | invalid | illegal | unknown | unrecogni[sz]ed | undefined | unsupported | unexpected | unavailable
          | unreachable | incompatible | insufficient | malformed | corrupt\w* | mismatch | wrong | bad | broken | stale
          | denied | refused | expired | exceeded | violat\w+ | diverged | overflow | segfault | segmentation | timeout
          | must | required | expecting | unterminated | exception | errno
        )\b(?![-/]|[\w\ ]{0,20}[:=]\ *(?:\d|False|None|\[\]))
      | no\ (?!errors?|fail|issues|problems|warnings|improv|more|further|new|chang|need)[a-z]
      | (?:an|due\ to(?:\ previous)?|i/o|input/output|bus|protocol|domain|syntax|internal|unknown)\ errors?\b | error\ (?:occurred|while|when|\w+ing)\b | error:\ [a-z]
      | timed\ out | out\ of\ (?:memory|range|bounds|space) | too\ (?:many|few|long|large|small) | is\ (?:a\ directory|empty|full)
      | already\ (?:in\ use|exists) | needs?\ at\ least | resource\ busy | read-only\ file | reset\ by\ peer | by\ zero | expected\ .{1,80}\b(?:got|found)\b
      | ^please\ (?:set|specify|provide|install|run|check|log) | ^exiting\W*$ | (?:found|error)\b.{0,80}\bexiting\W*$
      | terminate(?:d$|\ called) | (?:caught|received|got|defined)\ sig | ^(?:hangup|quit|alarm\ clock|trace/breakpoint\ trap)$
      | ^STOP\ [1-9] | [❌✗✘💥] )
    """
)
# A name and its figure, such as `Files not found: 3`.
_A_COUNT = re.compile(r"(?i)(?!.*(?:exit|status|code|signal|return))[a-z ]{1,60}: [\d.]+%?")
_MILD = re.compile(
    r"(?i)warn|\binfo\b|\bnote:|\busing (?!\w+$)|instead|default|^[IW]\d{4} |^\+ |git repos|from scratch"
)
# How many lines may stand between such words and the closing line.
_REACHES = ((_GRAVE, LINES), (_ERROR, 2), (_BAD, 0))
_BLAMES = re.compile(r"(?i)(?<![\w-])(?<!0 )(?<!this )(?:errors?|fail(?:ed|ure)?)\b")
_ASKS = re.compile(
    r"""(?ix) ^\W*(?:(?:down)?load|build|read|prepar|pre-?process|initiali[sz]|tokeniz|import|compil)ing\b
    | ^Shutting\ down\ background\ jobs  # Neptune, after a crash too
    """
)
_PROSE = re.compile(r"[^\d/=]{1,400}[.,!?\"']")
_QUOTES = re.compile(
    r"(?i)\W*(?:sample|generated|generation|response|completion|answer|output|assistant)\b.{0,30}:$|.* said:$"
)


def bad_news_in(above: Sequence[Line]) -> Line | None:
    """`above` has the nearest first. Exceptions and Slurm's banners have rules of their own."""
    for distance, line in enumerate(above):
        message = line.message
        if carries_on(message) or is_exception(message) or "CANCELLED AT" in message:
            return None
        said = (words for words, reach in _REACHES if distance <= reach)
        bad = any(each.search(text) for each in said for text in {line.text, message})
        if bad and not (_MILD.search(line.text) or _A_COUNT.fullmatch(message)):
            return line
    return None


def first_blame_in(above: Sequence[Line]) -> Line | None:
    """Of the lines above a failed step's exit, the earliest that speaks of an error."""
    return next((line for line in reversed(above) if _BLAMES.search(line.text)), None)


def begins_a_preparation(line: Line) -> bool:
    """Then a bare `Done.` below is its answer."""
    return bool(_ASKS.match(line.message))


def is_quoted(above: Sequence[Line]) -> bool:
    """Whether nothing but prose stands between here and the heading of a model's text."""
    for line in above:
        if _QUOTES.match(line.message):
            return True
        if not _PROSE.fullmatch(line.text):
            break
    return False
