"""One entry of a config's `estimators`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from doabench.config.document import mapping
from doabench.errors import InputError, suggestion
from doabench.estimators import registry
from doabench.estimators.counting import COUNT_RULES
from doabench.estimators.interface import Estimator
from doabench.estimators.plugin import Plugin, PluginOptions, plugin_address, plugin_options
from doabench.model.array import Array
from doabench.model.field import FieldOfView
from doabench.model.scene import digest


@dataclass(frozen=True)
class Method:
    """A built-in method or a plug-in, with its checked options. `count_rule` is set if it counts sources.

    `id` covers the options and the code, but not the label.
    """

    name: str
    label: str = field(compare=False)
    options: Any = field(compare=False)
    count_rule: str | None
    id: str

    @property
    def kind(self) -> type[Estimator]:
        return Plugin if isinstance(self.options, PluginOptions) else registry.method_class(self.name)

    def prepare(self, array: Array, sources: int | str, view: FieldOfView) -> Estimator:
        """Raises UnsuitableError, with the reason, if the method cannot work here."""
        return registry.prepare(self.kind, self.options, array, self.count_rule or sources, view)


def entry_keys(entry: Any) -> dict[str, Any]:
    """An entry as a group of keys, with `method` and `label` set."""
    keys = {"method": entry} if isinstance(entry, str) else mapping(entry, "estimators", "{method: music}")
    if not isinstance(keys.get("method"), str):
        raise InputError("An estimator needs the key 'method', as in {method: music, label: MUSIC}.")
    check_label(keys.setdefault("label", keys["method"]))
    return keys


def check_label(label: object) -> None:
    if not isinstance(label, str) or not label.strip() or not label.isprintable():
        raise InputError("A label must be one line of text.", ("label",))


def read_method(entry: Any, folder: Path) -> Method:
    """Check an entry. A plug-in is found relative to `folder`, and imported."""
    keys = entry_keys(entry)
    name, label, rule = keys.pop("method"), keys.pop("label"), keys.pop("sources", None)
    if rule is not None and (rule := str(rule).lower()) not in COUNT_RULES:
        raise InputError(
            f"An estimator's 'sources' is a way to count them. {suggestion(rule, COUNT_RULES)}", ("sources",)
        )
    if name.lower() not in registry.METHODS and (address := plugin_address(name)):
        plugin = plugin_options(address, keys, folder)
        return Method(
            name, label, plugin, rule, digest([plugin.code.id, repr(sorted(plugin.keys.items())), rule])
        )
    name = name.lower()
    options = registry.checked_options(name, keys)
    identity = [name, options.model_dump(mode="json"), rule, registry.method_fingerprint(name)]
    return Method(name, label, options, rule, digest(identity))
