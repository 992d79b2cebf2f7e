"""The built-in methods by name, and their preparation for a problem."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from doabench.errors import InputError, Keys, UnsuitableError, suggestion
from doabench.estimators.counting import COUNT_RULES, Counted
from doabench.estimators.interface import Estimator, Problem
from doabench.fingerprint import code_fingerprint
from doabench.model.array import Array
from doabench.model.field import FieldOfView

MAX_SOURCES = 500

METHODS = {
    "ml": "ml:MaximumLikelihood",
    "ml-nc": "ml_nc:NoncircularMaximumLikelihood",
    "ogsbi-nc": "ogsbi_nc:NoncircularOgsbi",
    "ogsbi-na": "ogsbi_na:CovarianceOgsbi",
    "ogsbi": "ogsbi:SnapshotOgsbi",
    "sbl": "sbl:SparseBayesianLearning",
    "l1-svd": "l1_svd:L1Svd",
    "nested-sampling": "nested_sampling:NestedSampling",
    "music": "music:Music",
    "root-music": "root_music:RootMusic",
    "esprit": "esprit:Esprit",
    "ss-music": "ss_music:CoarrayMusic",
    "nc-music": "nc_music:NoncircularMusic",
    "bartlett": "bartlett:Bartlett",
    "mvdr": "mvdr:Mvdr",
}


def _location(method: str) -> tuple[str, str]:
    if method not in METHODS:
        raise InputError(f"There is no method '{method}'. {suggestion(method, METHODS)}", ("method",))
    module, name = METHODS[method].split(":")
    return f"doabench.estimators.{module}", name


def method_class(method: str) -> type[Estimator]:
    """The class of a built-in method. Only its own module is imported."""
    module, name = _location(method)
    found: type[Estimator] = getattr(import_module(module), name)
    return found


def method_fingerprint(method: str) -> str:
    """A hash of all the code behind a built-in method's estimates."""
    return code_fingerprint(_location(method)[0], "doabench.estimators.counting")


def checked_options(method: str, options: Mapping[str, Any]) -> Keys:
    """A built-in method's options, with defaults filled in."""
    return method_class(method).Options.checked(options, f"Method {method}")


def prepare(
    kind: type[Estimator], options: Any, array: Array, sources: int | str, field: FieldOfView
) -> Estimator:
    """An estimator that is ready for data. `sources` is a count, or one of COUNT_RULES."""
    if isinstance(sources, str):
        if sources not in COUNT_RULES:
            raise InputError(
                f"'{sources}' is neither a number of sources nor a rule. {suggestion(sources, COUNT_RULES)}"
            )
        return Counted(kind, options, Problem(array, 1, field), sources)
    if not 1 <= sources <= MAX_SOURCES:
        raise InputError(f"The number of sources must be from 1 to {MAX_SOURCES} (the limit), not {sources}.")
    problem = Problem(array, sources, field)
    try:
        return kind(problem, options)
    except UnsuitableError as error:
        able = [method for method in METHODS if _suits(method, problem)]
        raise UnsuitableError(f"{error} Methods that can: {', '.join(able) or 'none'}.") from None


def _suits(method: str, problem: Problem) -> bool:
    kind = method_class(method)
    try:
        kind(problem, kind.Options())
    except UnsuitableError:
        return False
    return True
