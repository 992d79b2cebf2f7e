"""The errors that users are meant to read, and the checking of keys that raises them."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

Key = tuple[str | int, ...]


class InputError(ValueError):
    """Bad input. `key` is the path to the value at fault, from which a config's reader finds the line."""

    def __init__(self, message: str, key: Key = ()) -> None:
        super().__init__(message)
        self.key = key


class UnsuitableError(InputError):
    """A method cannot work on this array, source count or kind of data."""


def suggestion(word: object, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them all."""
    names = sorted(choices)
    close = get_close_matches(str(word).lower(), names, n=1)
    if close:
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "There are none to set."


class Keys(BaseModel):
    """A checked group of keys, the same in YAML and in Python."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any], owner: str) -> Self:
        """Validate `values`, or raise an InputError that names `owner`, the key and the cause."""
        for name in values:
            if name not in cls.model_fields:
                raise InputError(
                    f"{owner} has no key '{name}'. {suggestion(name, cls.model_fields)}", (name,)
                )
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = first["loc"][:1]
            if first["type"] == "missing" and len(first["loc"]) == 1:
                raise InputError(f"{owner} needs the key '{key[0]}'.") from None
            cause = first["msg"].removeprefix("Value error, ").rstrip(".")
            if not key:
                raise InputError(f"{owner}: {cause}.") from None
            raise InputError(f"{owner}: '{key[0]}' is {first['input']!r:.60}. {cause}.", key) from None
