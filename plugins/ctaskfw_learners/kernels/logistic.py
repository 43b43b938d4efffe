"""The exponential and the logistic function on vectors, to float32 precision."""

from ctaskfw_learners.kernels.jit import inlined
from ctaskfw_learners.kernels.simd import Vector, fma, maximum, minimum, reinterpret

_LOG2_E = 1.4426950408889634
# Adding it leaves the nearest integer, as a float32 exponent, in a float32's low bits.
_ROUNDER = 1.5 * 2**23 + 127
_ROUNDER_BITS = 0x4B400000 + 127
_LARGEST_POWER = 50  # Beyond it, products of two results would be denormal, which is slow.
# 2^f = (f² + A + B f) / (f² + A − B f) on [−½, ½], with a relative error under 5e-7.
_A, _B = 25.03910668, 8.67783884


@inlined
def _parts(z: Vector) -> tuple[Vector, Vector, Vector]:
    """exp(−z) = power · numerator / denominator, where `power` is a whole power of 2."""
    rounded = fma(z, -_LOG2_E, _ROUNDER)
    f = fma(z, -_LOG2_E, _ROUNDER - rounded)
    even = fma(f, f, _A)
    whole = minimum(reinterpret(rounded), _ROUNDER_BITS + _LARGEST_POWER)
    whole = maximum(whole, _ROUNDER_BITS - _LARGEST_POWER)
    return reinterpret(whole << 23), fma(f, _B, even), fma(f, -_B, even)


@inlined
def exp_minus(z: Vector) -> Vector:
    power, numerator, denominator = _parts(z)
    return power * numerator / denominator


@inlined
def logistic(z: Vector) -> Vector:
    power, numerator, denominator = _parts(z)
    return denominator / fma(power, numerator, denominator)
