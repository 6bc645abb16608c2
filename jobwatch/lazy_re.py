"""`re`, but a pattern is compiled when it is first used. One log needs few of the many hundreds."""

import re
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from re import *  # noqa: F403
else:
    _PUBLIC = [name for name in vars(re.Pattern) if not name.startswith("_")]

    def compile(pattern: str | bytes, flags: int = 0) -> ModuleType:
        """Of all objects, a module is the quickest to give out the methods that it was handed."""
        lazy = ModuleType("pattern")

        def first_use(name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            real = re.compile(lazy.pattern, flags)
            vars(lazy).update({each: getattr(real, each) for each in _PUBLIC})
            vars(lazy).pop("__getattr__", None)  # another thread may have been first
            return getattr(real, name)

        lazy.pattern, lazy.__getattr__ = pattern, first_use
        return lazy

    def __getattr__(name: str) -> Any:
        value = globals()[name] = getattr(re, name)
        return value
