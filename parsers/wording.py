"""What the words of a message say about how grave it is."""

from jobwatch import lazy_re as re
from jobwatch.repeats import repeated_nearby

# Each of the phrases below holds one of these, which are found many times faster.
_SIGN = re.compile(
    r"retry|skipp|falling|continuing|ignor|resubmit|restart|relaunch|expected|trying|reducing|halving"
)
_CARRIES_ON = re.compile(
    r"""(?ix)
      \b(?:retrying|will\ retry|skipping|skipped|falling\ back|continuing|ignoring|resubmitting)\b
    | ^\W*(?:restarting|relaunching)\b.{0,40}\b(?:attempt|try|retry)\W{1,2}\d
    | \((?:ignored|expected)\)
    | (?:^|[,.;:]\ )  # as a statement, for `consider reducing the batch` is advice
      (?:trying\ (?:again|batch|with)|(?:reducing|halving)\ (?:the\ )?batch)\b
    """
)


@repeated_nearby
def carries_on(message: str) -> bool:
    """Whether the program says that it goes on in spite of an error."""
    return bool(_SIGN.search(message.lower()) and _CARRIES_ON.search(message))


def phrases(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))
