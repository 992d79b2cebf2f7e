"""Sine, cosine, logarithm and exponential as polynomials, so that loops over them vectorise."""

import math

import numpy as np

from doabench.compiled import kernel

_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(6, -1, -1))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(6, -1, -1))
_ARTANH = tuple(1 / (2 * n + 1) for n in range(9, -1, -1))
_EXP = tuple(1 / math.factorial(n) for n in range(12, -1, -1))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@kernel
def _horner(coefficients: tuple[float, ...], x: float) -> float:
    total = coefficients[0]
    for i in range(1, len(coefficients)):
        total = total * x + coefficients[i]
    return total


@kernel
def cos_sin(turns: float) -> tuple[float, float]:
    """The cosine and sine of 2 pi `turns`, from those of a quarter of the angle."""
    x = (turns - np.rint(turns)) * (np.pi / 2)
    cos, sin = _horner(_COSINE, x * x), x * _horner(_SINE, x * x)
    cos, sin = 1 - 2 * sin * sin, 2 * sin * cos
    return 1 - 2 * sin * sin, 2 * sin * cos


@kernel
def log(x: float) -> float:
    """For positive, normal numbers."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    return float(np.int32(exponent) * math.log(2) + 2 * ratio * _horner(_ARTANH, ratio * ratio))


@kernel
def exp(x: float) -> float:
    """For magnitudes up to 50."""
    power = _horner(_EXP, x / 128)
    for _ in range(7):
        power *= power
    return power
