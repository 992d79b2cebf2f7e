"""A YAML file as plain values, with the line of each, so that an error can say where it is."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

from doabench.errors import InputError, Key

MAX_BYTES = 250_000
MAX_VALUES = 100_000
MAX_DEPTH = 20

_NUMBER = r"[-+]?(?:\d{1,40}\.?\d{0,40}|\.\d{1,40})(?:[eE][-+]?\d{1,3})?"
_RANGE = re.compile(rf"({_NUMBER}) *:(?: *({_NUMBER}) *:)? *({_NUMBER})")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
# In a sweep over one of these keys, each range in the list is a value of its own.
_LISTS = ("angles_deg", "azimuth_deg", "polar_deg", "elevation_deg", "positions")


@dataclass(frozen=True)
class Document:
    """A config. The files that it names are relative to `folder`; `path` is None if it came from Python."""

    values: dict[str, Any]
    text: str
    folder: Path
    path: Path | None
    lines: dict[Key, int]

    @contextmanager
    def located(self) -> Iterator[None]:
        """Put the file and the line in front of an InputError, whose key starts at the top of the file."""
        try:
            yield
        except InputError as error:
            key = error.key
            while key and key not in self.lines:
                key = key[:-1]
            where = f"{self.path}, line {self.lines.get(key, 1)}: " if self.path else ""
            raise InputError(f"{where}{error}", error.key) from None


@contextmanager
def under(*key: str | int) -> Iterator[None]:
    """Mark an InputError as being about the value at `key`, or about something inside it."""
    try:
        yield
    except InputError as error:
        error.key = (*key, *error.key)
        raise


def mapping(value: Any, name: str, example: str) -> dict[str, Any]:
    """A copy of `value`, which must be a group of keys."""
    if not isinstance(value, dict):
        raise InputError(f"'{name}' must be a group of keys such as {example}, not {value!r:.60}.")
    return dict(value)


def read_document(path: Path) -> Document:
    """Read a YAML file, in which numbers mean what they do in MATLAB and a repeated key is an error."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES} bytes for a config.")
        text = raw.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: This is not UTF-8 text. Save the file as UTF-8.") from None
    return _parsed(
        text.replace("\r\n", "\n").replace("\N{NO-BREAK SPACE}", " "), path.absolute().parent, path
    )


def document_of(values: Mapping[str, Any]) -> Document:
    """A config that was given in Python. The files that it names are relative to the working folder."""
    plain = json.loads(json.dumps(dict(values), default=_plain))
    return _parsed(yaml.safe_dump(plain, sort_keys=False, default_flow_style=None), Path.cwd(), None)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "positions"):
        return {"kind": "custom", "positions": value.positions}
    if isinstance(value, Path | range):
        return str(value) if isinstance(value, Path) else list(value[: MAX_VALUES + 1])
    hint = " Name an estimator of your own as 'file.py:function'." if callable(value) else ""
    raise InputError(f"A config holds numbers, text, lists and dictionaries, not {value!r:.60}.{hint}")


def _parsed(text: str, folder: Path, path: Path | None) -> Document:
    document = Document({}, text, folder, path, {})
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_error(error, path)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line}: This is not text. A config is a YAML file.") from None
    except RecursionError:
        raise InputError(f"{path} is nested deeper than the limit of {MAX_DEPTH} levels.") from None
    with document.located():
        if not isinstance(root, yaml.MappingNode):
            raise InputError("A config is made of 'key: value' lines. 'doabench init' gives one to edit.")
        document.values.update(_Reader(document.lines).value(root, ()))
    return document


def _syntax_error(error: yaml.MarkedYAMLError, path: Path | None) -> str:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    began = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    hint = "Check the indentation and brackets, and put quotes around text that holds a colon."
    if "'\\t'" in str(error.problem):
        hint = "Use spaces, not tabs."
    return f"{path}, line {line}: This is not valid YAML: {error.problem}{began}. {hint}"


class _Reader:
    """Turns YAML nodes into values, counting them so that aliases and ranges cannot multiply without end."""

    def __init__(self, lines: dict[Key, int]) -> None:
        self._lines = lines
        self._values = 0

    def value(self, node: yaml.Node, key: Key) -> Any:
        self._lines.setdefault(key, node.start_mark.line + 1)
        self._count(1, key)
        if len(key) > MAX_DEPTH:
            raise InputError(f"The config is nested deeper than the limit of {MAX_DEPTH} levels.", key)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key)
        if isinstance(node, yaml.SequenceNode):
            return self._sequence(node, key)
        return self._scalar(node.value, key, quoted=bool(getattr(node, "style", None)))

    def _count(self, values: int, key: Key) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise InputError(
                f"With ranges and aliases written out, the config passes the limit of {MAX_VALUES} values.",
                key,
            )

    def _mapping(self, node: yaml.Node, key: Key) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name_node, child in node.value:
            name, line = name_node.value, name_node.start_mark.line + 1
            if not isinstance(name, str):
                raise InputError("A key must be a word, not a list or a group.", key)
            first = self._lines.get((*key, name))
            self._lines[*key, name] = line
            if name in values:
                raise InputError(
                    f"The key '{name}' is already set on line {first}. Remove one of the two.", (*key, name)
                )
            values[name] = self.value(child, (*key, name))
        inherited = values.pop("<<", [])
        for group in inherited if isinstance(inherited, list) else [inherited]:
            with under(*key, "<<"):
                values = mapping(group, "<<", "*anchor") | values
        return values

    def _sequence(self, node: yaml.Node, key: Key) -> list[Any]:
        apart = len(key) == 3 and key[0] == "sweeps" and str(key[2]).endswith(_LISTS)
        values: list[Any] = []
        for child in node.value:
            value = self.value(child, (*key, len(values)))
            is_range = isinstance(child, yaml.ScalarNode) and isinstance(value, list)
            values += value if is_range and not apart else [value]
        return values

    def _scalar(self, text: str, key: Key, quoted: bool) -> Any:
        if key[-1] == "label":
            return text
        if parts := _RANGE.fullmatch(text):
            return self._range(text, *(Decimal(part or 1) for part in parts.groups()), key=key)
        if quoted:
            return text
        if re.fullmatch(_NUMBER, text):
            return _number(text, key)
        return _WORDS.get(text.lower(), text)

    def _range(self, text: str, start: Decimal, step: Decimal, stop: Decimal, *, key: Key) -> list[float]:
        if not step or (stop - start) / step < 0:
            raise InputError(f"The range {text} is empty. Write it as start:step:stop.", key)
        count = int((stop - start) / step + Decimal("1e-9")) + 1
        self._count(count, key)
        return [_number(str(start + index * step), key) for index in range(count)]


def _number(text: str, key: Key) -> float:
    if text.lstrip("+-").isdigit():
        return int(text)
    if math.isinf(number := float(text)):
        raise InputError(f"The number {text} is too large.", key)
    return number
