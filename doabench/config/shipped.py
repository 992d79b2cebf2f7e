"""The configs that come with doabench, and finding a config by path or by name."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from doabench.config.document import Document, document_of, read_document
from doabench.errors import InputError, suggestion

Config = str | PathLike[str] | Mapping[str, Any]


def shipped_configs() -> dict[str, Path]:
    """By name. They are inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def open_config(config: Config, folder: Path | None = None) -> Document:
    """Read a config from a path, the name of a shipped config, or a dictionary.

    `folder` is where its files are, for a config that is a copy kept elsewhere.
    """
    if isinstance(config, Mapping):
        return document_of(config)
    shipped = shipped_configs()
    # A copy that the user has made with `doabench init` comes before the shipped original.
    for path in (Path(config), Path(f"{config}.yaml"), shipped.get(str(config).removesuffix(".yaml"))):
        if path and path.exists() and not path.is_dir():
            document = read_document(path)
            return replace(document, folder=folder or document.folder)
    raise InputError(
        f"'{config}' is neither a file nor a shipped config. {suggestion(Path(config).stem, shipped)}"
    )
