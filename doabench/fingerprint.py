"""Hashes of source code, which name stored results and compiled kernels so that neither goes stale."""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^\s*from (doabench[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _source(module: str) -> str:
    path = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_text(encoding="utf-8") if path.is_file() else ""


@cache
def code_fingerprint(*modules: str) -> str:
    """A hash of these doabench modules and of all that they import from doabench. Nothing is imported."""
    sources: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in sources and (source := _source(module)):
            sources[module] = source
            for parent, names in _IMPORT.findall(source):
                waiting += [parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]
