"""A plug-in's source code, held in memory.

What is hashed is exactly what runs: on a worker with no shared file system, and after an edit in mid-run.
"""

import ast
import hashlib
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import resolve_name, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from doabench.errors import InputError
from doabench.estimators.registry import METHODS, method_fingerprint
from doabench.fingerprint import code_fingerprint

_FILE_MODULE = "_doabench_plugin"
_DATA_FILE = re.compile(r".{1,200}\.(npy|npz|mat|m|h5|pt|pth|pkl|joblib|onnx|keras|safetensors)")
_IMPORTED: dict[tuple[str, str], dict[str, ModuleType]] = {}
"""Each plug-in's modules, so that a process imports them once."""


@dataclass(frozen=True)
class Source:
    path: str
    text: bytes


class _Loader(SourceFileLoader):
    def __init__(self, name: str, source: Source) -> None:
        super().__init__(name, source.path)
        self._text = source.text

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._text, self.path, "exec", dont_inherit=True)


@dataclass(frozen=True)
class PluginCode:
    """The module that holds `function`, and the modules of its own folder or package that it imports."""

    module: str
    function: str
    root: str
    sources: dict[str, Source]
    id: str

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if (source := self.sources.get(fullname)) is None:
            return None
        return spec_from_file_location(fullname, source.path, loader=_Loader(fullname, source))

    @contextmanager
    def active(self) -> Iterator[None]:
        """Let these modules stand in for any others of the same names, such as another plug-in's."""
        others = self._withdrawn()
        sys.modules.update(_IMPORTED.get((self.root, self.id), {}))
        sys.meta_path.insert(0, self)
        sys.path.append(self.root)
        try:
            yield
        finally:
            sys.path.remove(self.root)
            sys.meta_path.remove(self)
            _IMPORTED[self.root, self.id] = self._withdrawn()
            sys.modules.update(others)

    def _withdrawn(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in self.sources if name in sys.modules}

    def load(self) -> Callable[..., Any] | None:
        """Import the module, once, and get the function."""
        with self.active():
            function = getattr(import_module(self.module), self.function, None)
        return function if callable(function) else None


def read_code(address: str, folder: Path, named: Any, depends_on: Sequence[str]) -> PluginCode:
    """Gather `file.py:function` or `module:function`.

    The id also covers the files in `depends_on`, and each data file that `named` or the source names.
    """
    place, _, function = address.rpartition(":")
    if place.endswith(".py"):
        path = (folder / Path(place).expanduser()).resolve()
        if not path.is_file():
            raise InputError(f"There is no file {path}. A plug-in's path starts from the config's folder.")
        module, root, known = _FILE_MODULE, path.parent, {_FILE_MODULE: path}
    else:
        module, root, known = place, _root_of(place, folder), {}
    sources, words, uses_doabench = _gathered(module, root, known)
    if module not in sources:
        raise InputError(f"There is no Python source for the module '{module}' in {root}.")
    data = [
        word for word in (*_flattened(named), *words) if isinstance(word, str) and _DATA_FILE.fullmatch(word)
    ]
    homes = dict.fromkeys((folder, Path(sources[module].path).parent, Path.cwd()))
    files = {(word, home / word) for word in data for home in homes if (home / word).is_file()}
    files |= {(name, folder / name) for name in depends_on}
    contents = {(name, _file_hash(path)) for name, path in files}
    ours = [code_fingerprint("doabench.estimators.plugin", "doabench.estimators.counting")]
    if uses_doabench:
        ours += [code_fingerprint("doabench.api"), *map(method_fingerprint, METHODS)]
    texts = sorted((name, source.text) for name, source in sources.items())
    identity = hashlib.sha256(repr((module, function, texts, sorted(contents), ours)).encode()).hexdigest()
    return PluginCode(module, function, str(root), sources, identity)


def _root_of(module: str, folder: Path) -> Path:
    """The folder of a module's top package: the config's, the working one, or where it is installed."""
    top = module.partition(".")[0]
    specs = (finder.find_spec(top, None) for finder in sys.meta_path)
    spec = PathFinder.find_spec(top, [str(folder), str(Path.cwd())]) if top.isidentifier() else None
    if not (spec and spec.origin) and top.isidentifier():
        spec = next(filter(None, specs), spec)
    places = spec and (list(spec.submodule_search_locations or []) or [spec.origin or ""])
    if not places or not places[0]:
        raise InputError(f"There is no module '{top}', neither beside the config nor installed.")
    return Path(places[0]).parent


def _gathered(module: str, root: Path, known: dict[str, Path]) -> tuple[dict[str, Source], list[Any], bool]:
    """Follow imports inside `root`. Among installed packages, only the plug-in's own is followed."""
    installed = root.name in ("site-packages", "dist-packages")
    sources: dict[str, Source] = {}
    words: list[Any] = []
    waiting, seen = [module], {""}
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])
        parts = name.split(".")
        if parts[0] == "doabench" or (installed and parts[0] != module.partition(".")[0]):
            continue
        path = known.get(name) or _source_file(root.joinpath(*parts))
        if path is None:
            continue
        sources[name] = Source(str(path), path.read_bytes())
        package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        for node in ast.walk(ast.parse(sources[name].text, path)):
            waiting += _imported_names(node, package)
            words += [node.value] if isinstance(node, ast.Constant) else []
    for name in seen - sources.keys():
        if any(held.startswith(f"{name}.") for held in sources):  # a package with no __init__.py
            sources[name] = Source(str(root.joinpath(*name.split("."), "__init__.py")), b"")
    return sources, words, "doabench" in seen


def _source_file(stem: Path) -> Path | None:
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


def _imported_names(node: ast.AST, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.level <= package.count(".") + bool(package):
        parent = resolve_name("." * node.level + (node.module or ""), package)
        return [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
    return []


def _flattened(value: Any) -> list[Any]:
    items = list(value.values()) if isinstance(value, dict) else value
    return [leaf for item in items for leaf in _flattened(item)] if isinstance(items, list) else [value]


def _file_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
