"""Patterns are compiled at their first use, so only a test finds one that is wrong."""

import gc
from types import ModuleType

import pytest

from jobwatch import lazy_re
from jobwatch.parsers.formats import built_in_formats


def test_every_pattern_compiles():
    built_in_formats()
    modules = (each for each in gc.get_objects() if type(each) is ModuleType)
    patterns = [each for each in modules if each.__name__ == "pattern"]
    assert len([each.groups for each in patterns]) > 300


def test_a_pattern_is_compiled_only_when_it_is_used():
    wrong = lazy_re.compile("(")
    with pytest.raises(lazy_re.error):
        wrong.match("")
    wrong.pattern = ""  # the traceback may keep it alive for the test above
    assert lazy_re.compile("a", lazy_re.IGNORECASE).match("A")
