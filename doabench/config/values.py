"""The kinds of value that a scene's keys take, with errors that say what was expected."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BeforeValidator

from doabench.errors import suggestion


def numbers(value: Any) -> tuple[float, ...]:
    """One number or a list of them."""
    items = value if isinstance(value, list) else [value]
    if not items or not all(type(item) in (int, float) for item in items):
        raise ValueError(
            "Give a number without quotes, a list with commas like [-10, 2.5], or a range like 0:5:20"
        )
    return tuple(map(float, items))


def one_of(choices: Iterable[str]) -> BeforeValidator:
    """Accept one of these words, in any letter case."""

    def check(value: Any) -> str:
        if (word := str(value).lower()) not in choices:
            raise ValueError(suggestion(value, choices))
        return word

    return BeforeValidator(check)


def _numbers_or_random(value: Any) -> tuple[float, ...] | str:
    return "random" if str(value).lower() == "random" else numbers(value)


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool | list):
        raise ValueError(
            "Give one whole number" + ", or put the list under 'sweeps'" * isinstance(value, list)
        )
    return int(value) if isinstance(value, float) and value.is_integer() else value


Numbers = Annotated[tuple[float, ...], BeforeValidator(numbers)]
NumbersOrRandom = Annotated[tuple[float, ...] | str, BeforeValidator(_numbers_or_random)]
Whole = Annotated[int, BeforeValidator(_not_a_switch)]
