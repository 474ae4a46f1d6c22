"""Special functions for the kernels."""

import math
from typing import Any

import numpy as np

from .jit import inlined
from .vectors import bits_of, floats, maximum, power_of_two, truncated


@inlined
def log_rising(base: float, count: int) -> float:
    """log of base * (base + 1) * ... * (base + count - 1)."""
    if base < 100:
        return math.lgamma(base + count) - math.lgamma(base)
    # Stirling's series, arranged so that a huge base does not cancel away the answer.
    top = base + count
    tail = (1 / top - 1 / base) / 12 - (1 / top**3 - 1 / base**3) / 360
    return (base - 0.5) * math.log1p(count / base) + count * (math.log(top) - 1) + tail


@inlined
def times(product: tuple[float, float], factor: float) -> tuple[float, float]:
    """A long product as a logarithm and a remainder, which seldom calls `log`."""
    logarithm, rest = product[0], product[1] * factor
    return (logarithm, rest) if 1e-200 < rest < 1e200 else (logarithm + math.log(rest), 1.0)


@inlined
def log_of(product: tuple[float, float]) -> float:
    return product[0] + math.log(product[1])


@inlined
def highest(values: np.ndarray) -> float:
    """Numba's own `max` allocates."""
    top = -math.inf
    for value in values:
        top = max(top, value)
    return top


@inlined
def rough_log2(value: Any) -> Any:
    """Within 0.008, for a positive float32 or a vector of them, and the same on any processor."""
    bits, scale = bits_of(value), np.float32(2.0**-23)
    fraction = floats(bits & 0x7FFFFF) * scale
    bulge = fraction * (fraction * np.float32(-0.346) + np.float32(0.346))
    return floats(bits - (127 << 23)) * scale + bulge


@inlined
def exp2(powers: Any) -> Any:
    """To six digits, for a vector of powers up to 0. The floor keeps products from underflow."""
    powers = maximum(powers, -60.0)
    whole = truncated(powers - 0.5)
    x = (powers - floats(whole)) * math.log(2)
    series = ((((x * (1 / 720) + 1 / 120) * x + 1 / 24) * x + 1 / 6) * x + 0.5) * x * x + x + 1.0
    return series * power_of_two(whole)
