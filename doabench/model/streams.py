"""Random numbers: one generator for each seed, stream and trial.

The sweep point and the estimator are no part of the key. Every point therefore scales the same unit draws,
comparisons are paired, and adding a point, an estimator or more trials changes no existing number.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import NDArray

from doabench.model.types import Floats, Ints


class Stream(IntEnum):
    """The numbers are part of the stored results' meaning, so they never change."""

    ANGLES = 0
    PHASES = 1
    SIGNALS = 2
    NOISE = 3
    ARRAY_ERRORS = 4
    ESTIMATORS = 5


@cache
def _key(seed: int, stream: Stream) -> NDArray[np.uint64]:
    return np.asarray(np.random.SeedSequence(seed, spawn_key=(int(stream),)).generate_state(2, np.uint64))


def _states(seed: int, stream: Stream, trials: range) -> NDArray[np.uint64]:
    """256 random bits for each of these consecutive trials. Philox computes them from the trial's number."""
    counter = np.random.Philox(key=_key(seed, stream), counter=trials.start)
    return counter.random_raw((len(trials), 4))


def generators(seed: int, stream: Stream, trials: range) -> Iterator[np.random.Generator]:
    """Each trial's generator in turn. It is one object, since a new state costs a tenth of a new object."""
    bits = np.random.SFC64(0)
    generator = np.random.Generator(bits)
    state = bits.state
    for words in _states(seed, stream, trials):
        state["state"]["state"] = words
        bits.state = state
        yield generator


def uniforms(seed: int, stream: Stream, trials: range, count: int) -> Floats:
    """(trials, count) draws from 0 to 1."""
    draws = np.empty((len(trials), count))
    for row, generator in zip(draws, generators(seed, stream, trials), strict=True):
        generator.random(out=row)
    return draws


def estimator_seeds(seed: int, trials: range) -> Ints:
    """A 32-bit seed for each trial, for methods that draw random numbers."""
    return (_states(seed, Stream.ESTIMATORS, trials)[:, 0] >> np.uint64(32)).astype(np.int64)
