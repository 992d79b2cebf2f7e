"""Monte Carlo benchmarks of direction-of-arrival estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from doabench.api import array, crb, estimate
    from doabench.commands.run import run
    from doabench.errors import InputError

__version__ = "0.1.0"
__all__ = ["InputError", "array", "crb", "estimate", "run"]

_HOMES = {"InputError": "errors", "array": "api", "crb": "api", "estimate": "api", "run": "commands.run"}


def __getattr__(name: str) -> Any:
    """Import the public names on first use, so that the command line starts at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'doabench' has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(f"doabench.{_HOMES[name]}"), name))


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
