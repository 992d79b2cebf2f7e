"""What estimators need of a problem. Each check raises UnsuitableError with the reason."""

from doabench.errors import UnsuitableError
from doabench.estimators.interface import Problem
from doabench.model.array import Lattice
from doabench.model.coarray import most_sources


def at_most(problem: Problem, limit: int, reason: str) -> None:
    if problem.sources > limit:
        raise UnsuitableError(f"It finds at most {limit} sources {reason}, not {problem.sources}.")


def fewer_sources_than_sensors(problem: Problem) -> None:
    at_most(problem, problem.array.sensors - 1, f"with {problem.array.sensors} sensors")


def identifiable(problem: Problem, noncircular: bool) -> None:
    at_most(problem, most_sources(problem.array, noncircular), "with this array's co-array")


def line(problem: Problem) -> None:
    if problem.array.dims != 1:
        raise UnsuitableError("It needs a linear array.")


def lattice(problem: Problem) -> Lattice:
    line(problem)
    if problem.array.lattice is None:
        raise UnsuitableError("It needs sensors at whole multiples of one spacing.")
    return problem.array.lattice


def uniform_line(problem: Problem, subject: str = "It") -> Lattice:
    if not problem.array.is_uniform_line:
        raise UnsuitableError(f"{subject} needs a uniform linear array.")
    return lattice(problem)


def snapshots(length: int, least: int, remedy: str) -> None:
    if length < least:
        raise UnsuitableError(f"It needs at least {least} snapshots here, not {length}. {remedy}")
