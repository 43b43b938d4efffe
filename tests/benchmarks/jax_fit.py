"""A two-rate learner fitted by hand in JAX, from start to exit: python jax_fit.py TRIALS.csv

Every subject has 8 starts of BFGS, side by side, and compiled code is cached on disk.
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.optimize import minimize

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_compilation_cache_dir", "jax-cache")
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def nll(logits, choices, rewards):
    good, bad, gain = jax.nn.sigmoid(logits) * jnp.array([1, 1, 30])

    def trial(values, seen):
        chosen, reward = jnp.arange(2) == seen[0], seen[1]
        surprise = reward - values @ chosen
        learned = values + chosen * jnp.where(surprise > 0, good, bad) * surprise
        return learned, -jax.nn.log_softmax(gain * values) @ chosen

    return jax.lax.scan(trial, jnp.zeros(2), (choices, rewards))[1].sum()


@jax.jit
def fit(starts, choices, rewards):
    def subject(choices, rewards):
        ends = jax.vmap(
            lambda x: minimize(nll, x, (choices, rewards), method="BFGS", options={"maxiter": 50})
        )(starts)
        return jnp.nanmin(ends.fun)

    return jax.vmap(subject)(choices, rewards)


table = np.genfromtxt(sys.argv[1], delimiter=",", skip_header=1)
subjects = len(set(table[:, 0]))
choices, rewards = (table[:, column].reshape(subjects, -1) for column in (1, 2))
print(float(fit(np.random.default_rng(0).normal(-1, 1.5, (8, 3)), choices - 1, rewards).sum()))
