"""Fits to people, and a recurrent network, in other tools. Each returns how well it did."""

import warnings

import jax
import jax.numpy as jnp
import numpy as np

HIDDEN, RATE = 32, 0.005


def cpm_optimiser(data, prior, starts=1):
    from cpm.applications.reinforcement_learning import RLRW
    from cpm.optimisation import FminBound, minimise

    data = data.assign(observed=data.response)
    with warnings.catch_warnings(action="ignore"):
        model = RLRW(data[data.ppt == 1], dimensions=4)
    loss = minimise.LogLikelihood.bernoulli
    return FminBound(
        model,
        data.groupby("ppt"),
        minimisation=loss,
        prior=prior,
        ppt_identifier="ppt",
        number_of_starts=starts,
        approx_grad=True,
    )


def cpm_separate(data, starts):
    optimiser = cpm_optimiser(data, prior=False, starts=starts)
    optimiser.optimise()
    return optimiser.export().fun.sum()


def cpm_hierarchical(data, iterations):
    from cpm.hierarchical import EmpiricalBayes

    group = EmpiricalBayes(
        cpm_optimiser(data, prior=True), iteration=iterations, chain=1, tolerance=0.01, quiet=True
    )
    group.optimise()
    return len(group.hyperparameters.iteration.unique())


def numpyro_hierarchical(data):
    """One chain of NUTS, with 500 steps of warm-up and 500 draws. Returns the group's means."""
    import numpyro
    import numpyro.distributions as dist

    columns = "arm_left", "arm_right", "response", "feedback"
    padded = (data.pivot(index="trial", columns="ppt", values=name) for name in columns)
    left, right, response, reward = (each.to_numpy() for each in padded)
    seen, arms = np.isfinite(reward), np.arange(1, 5)
    chosen, other = (np.where(response == n, right, left)[..., None] == arms for n in (1, 0))

    def model():
        mean = numpyro.sample("mean", dist.Normal(0, 3).expand([2]))
        sd = numpyro.sample("sd", dist.HalfNormal(3).expand([2]))
        z = numpyro.sample("z", dist.Normal().expand([seen.shape[1], 2]))
        rate, gain = (jax.nn.sigmoid(mean + sd * z) * jnp.array([1, 10])).T

        def trial(q, now):
            chosen, other, reward, seen = now
            value = (q * chosen).sum(1)
            log_p = jax.nn.log_sigmoid(gain * (value - (q * other).sum(1)))
            return q + chosen * (rate * (reward - value))[:, None], (log_p * seen).sum()

        trials = chosen, other, np.nan_to_num(reward), seen
        numpyro.factor(
            "choices", jax.lax.scan(trial, jnp.full((len(rate), 4), 0.25), trials)[1].sum()
        )

    chain = numpyro.infer.MCMC(
        numpyro.infer.NUTS(model), num_warmup=500, num_samples=500, progress_bar=False
    )
    chain.run(jax.random.key(0))
    return np.asarray(chain.get_samples()["mean"].mean(0))


def padded_episodes(log):
    """Episodes × steps: the inputs, the answers, and whether there is such a step."""
    starts = np.flatnonzero(np.diff(log.episodes, prepend=-1))
    places = log.episodes, np.arange(len(log)) - starts[log.episodes]
    shape = len(starts), places[1].max() + 1
    inputs, answers = np.zeros((*shape, log.inputs.shape[1]), np.float32), np.full(shape, -1)
    inputs[places], answers[places] = log.inputs, log.answers
    return inputs, answers, answers >= 0


@jax.jit
def _jax_gru(keys, inputs, answers, real):
    def loss(theta, x, answers, real):
        w, b, u, c, v, d = theta

        def step(h, fed):
            recalled = h @ u + c
            r, z = jnp.split(jax.nn.sigmoid((fed + recalled)[: 2 * HIDDEN]), 2)
            h = (1 - z) * jnp.tanh(fed[2 * HIDDEN :] + r * recalled[2 * HIDDEN :]) + z * h
            return h, h

        hidden = jax.lax.scan(step, jnp.zeros(HIDDEN), x @ w + b, unroll=True)[1]
        logs = jax.nn.log_softmax(hidden @ v + d)
        return -(jnp.where(answers == 1, logs[:, 1], logs[:, 0]) * real).sum()

    def episode(carry, seen):
        theta, first, second, t = carry
        value, slopes = jax.value_and_grad(loss)(theta, *seen)
        first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, slopes)
        second = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, second, slopes)
        size = RATE * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        theta = jax.tree.map(
            lambda p, m, s: p - size * m / (jnp.sqrt(s) + 1e-8), theta, first, second
        )
        return (theta, first, second, t + 1), value

    def run(key):
        gates = 3 * HIDDEN
        shapes = (inputs.shape[2], gates), (gates,), (HIDDEN, gates), (gates,), (HIDDEN, 2), (2,)
        pairs = zip(jax.random.split(key, 6), shapes, strict=True)
        theta = [jax.random.uniform(k, shape, minval=-1) / HIDDEN**0.5 for k, shape in pairs]
        zeros = jax.tree.map(jnp.zeros_like, theta)
        return jax.lax.scan(episode, (theta, zeros, zeros, 1.0), (inputs, answers, real))[1]

    return jax.vmap(run)(keys)


def jax_gru(episodes, runs):
    return float(_jax_gru(jax.random.split(jax.random.key(0), runs), *episodes)[:, -400:].mean())


def torch_gru(episodes, runs):
    import torch

    inputs, answers, real = map(torch.as_tensor, episodes)
    for _ in range(runs):
        gru, out = torch.nn.GRU(inputs.shape[2], HIDDEN), torch.nn.Linear(HIDDEN, 2)
        adam = torch.optim.Adam([*gru.parameters(), *out.parameters()], RATE, fused=True)
        for x, answer, steps in zip(inputs, answers, real.sum(1).tolist(), strict=True):
            adam.zero_grad()
            loss = torch.nn.functional.cross_entropy(
                out(gru(x[:steps])[0]), answer[:steps], reduction="sum"
            )
            loss.backward()
            adam.step()
    return loss.item()
