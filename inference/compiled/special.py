"""Special functions for the kernels."""

import math

from .jit import inlined


@inlined
def log_rising(base: float, count: int) -> float:
    """log of base * (base + 1) * ... * (base + count - 1)."""
    if base < 100:
        return math.lgamma(base + count) - math.lgamma(base)
    # Stirling's series, arranged so that a huge base does not cancel away the answer.
    top = base + count
    tail = (1 / top - 1 / base) / 12 - (1 / top**3 - 1 / base**3) / 360
    return (base - 0.5) * math.log1p(count / base) + count * (math.log(top) - 1) + tail
