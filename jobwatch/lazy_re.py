"""`re`, but a pattern is compiled when it is first used. One log needs few of the many hundreds."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from re import *  # noqa: F403
else:
    _PUBLIC = [name for name in vars(re.Pattern) if not name.startswith("_")]

    class _Compiled:
        """Holds a real pattern's methods. A class with `__getattr__` is slow to give out any."""

    class compile:
        def __init__(self, pattern: str | bytes, flags: int = 0) -> None:
            self.pattern, self._flags = pattern, flags

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            real = re.compile(self.pattern, self._flags)
            for each in _PUBLIC:
                setattr(self, each, getattr(real, each))
            self.__class__ = _Compiled
            return getattr(self, name)

    def __getattr__(name: str) -> Any:
        value = globals()[name] = getattr(re, name)
        return value
