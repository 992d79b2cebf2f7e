"""`doabench list` and `doabench init`."""

import inspect
import re
from pathlib import Path

from doabench.config.shipped import shipped_configs
from doabench.errors import InputError, Keys, suggestion
from doabench.report.terminal import note, print_table


def show_all() -> int:
    """Print the estimators, arrays, bounds and shipped configs."""
    from doabench.estimators.plugin import installed_plugins
    from doabench.estimators.registry import METHODS, method_class
    from doabench.model.bounds import BOUNDS
    from doabench.model.geometries import GEOMETRIES

    methods = [(name, _purpose(kind := method_class(name)), _keys(kind.Options)) for name in METHODS]
    methods += [(name, f"Installed plug-in {address}", "") for name, address in installed_plugins().items()]
    print_table("Estimators", ["Name", "Method", "Options"], methods, names=3)
    arrays = [(name, _purpose(kind), _keys(kind)) for name, kind in GEOMETRIES.items()]
    print_table("Arrays", ["Kind", "Layout", "Keys"], arrays, names=3)
    print_table("Bounds", ["Name", "Assumes"], BOUNDS.items(), names=2)
    configs = [(name, _first_comment(path)) for name, path in shipped_configs().items()]
    print_table("Configs", ["Name", "Purpose"], configs, names=2)
    return 0


def init(name: str, folder: Path) -> int:
    """Copy a shipped config, and the plug-ins that it names, into `folder`. No file is overwritten."""
    shipped = shipped_configs()
    if (source := shipped.get(name.removesuffix(".yaml"))) is None:
        raise InputError(f"There is no shipped config '{name}'. {suggestion(name, shipped)}")
    plugins = dict.fromkeys(re.findall(r"(\w+\.py):\w", source.read_text(encoding="utf-8")))
    sources = [source, *(path for plugin in plugins if (path := source.with_name(plugin)).is_file())]
    for path in sources:
        if (folder / path.name).exists():
            raise InputError(
                f"{folder / path.name} exists already. Rename it, or give another folder with --out."
            )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in sources:
            (folder / path.name).write_bytes(path.read_bytes())
            print(folder / path.name)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from None
    note("Edit the copy, and give its path to doabench.")
    return 0


def _purpose(kind: type) -> str:
    return (inspect.getdoc(kind) or "").partition("\n")[0].rstrip(".")


def _keys(kind: type[Keys]) -> str:
    return ", ".join(kind.model_fields)


def _first_comment(path: Path) -> str:
    line = path.read_text(encoding="utf-8").partition("\n")[0]
    return line.lstrip("# ").rstrip(".") if line.startswith("#") else ""
