"""Which model do people use? (Stephan et al. 2009; Rigoux et al. 2014)"""

from typing import NamedTuple

import numpy as np

from ctaskfw.contracts.trials import Array


class Selection(NamedTuple):
    """`alpha` is the Dirichlet posterior over the models' frequencies. `risk` is the probability
    that they are all equal, and `pxp` each model's protected exceedance probability."""

    alpha: Array
    frequency: Array
    risk: float
    pxp: Array


def select(evidence: Array) -> Selection:
    """From the log evidence, subjects × models."""
    from scipy.special import digamma, expit, gammaln, logsumexp, softmax, xlogy

    models = evidence.shape[1]
    alpha = np.ones(models)
    for _ in range(100_000):
        shares = softmax(evidence + digamma(alpha), axis=1)
        alpha, before = 1 + shares.sum(axis=0), alpha
        if abs(alpha - before).max() < 1e-10:
            break
    if_equal = (logsumexp(evidence, axis=1) - np.log(models)).sum()
    if_not = (shares * evidence - xlogy(shares, shares)).sum()
    if_not += gammaln(models) + gammaln(alpha).sum() - gammaln(alpha.sum())
    risk = float(expit(if_equal - if_not))
    return Selection(
        alpha, alpha / alpha.sum(), risk, (1 - risk) * _exceedance(alpha) + risk / models
    )


def _exceedance(alpha: Array) -> Array:
    """The chance that each of independent gamma variables is the largest, by Gauss-Legendre."""
    from scipy.special import gammainc, gammainccinv, gammaincinv, gammaln

    low, high = gammaincinv(alpha.max(), 1e-14), gammainccinv(alpha.max(), 1e-14)
    nodes, weights = np.polynomial.legendre.leggauss(400)
    x = (low + (high - low) * (nodes + 1) / 2)[:, None]
    below = gammainc(alpha, x)
    density = np.exp((alpha - 1) * np.log(x) - x - gammaln(alpha))
    return np.asarray((high - low) / 2 * weights @ (density / below * below.prod(axis=1)[:, None]))
