"""Sums of softplus over many pairs of fields, with few logarithms and no exponential."""

import math

import numpy as np

from ctaskfw import Array
from ctaskfw_learners.kernels.jit import kernel


@kernel
def add_log_products(first: Array, second: Array, together: int, sums: Array) -> None:
    """sums[r, s] += Σ_j ln Σ_i first[i, r, j] · second[i, j, s], for i = 0 and 1.

    So many terms can be multiplied `together` with no underflow.
    """
    products = np.empty(sums.shape[1])
    for r in range(len(sums)):
        for start in range(0, first.shape[2], together):
            products.fill(1.0)
            for j in range(start, min(start + together, first.shape[2])):
                off = first[0, r, j]
                on = first[1, r, j]
                other_off = second[0, j]
                other_on = second[1, j]
                for s in range(len(products)):
                    products[s] *= off * other_off[s] + on * other_on[s]
            for s in range(len(products)):
                sums[r, s] += math.log(products[s])
