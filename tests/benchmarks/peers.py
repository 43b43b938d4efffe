"""The same fits in other tools, each written to be as fast as that tool allows.

Each function trains `runs` networks with the default settings on `inputs` and `labels`, a row
per trial, and returns the share that they then get wrong of as many trials as there are items.
"""

import warnings

import jax
import jax.numpy as jnp
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import BernoulliRBM, MLPClassifier
from sklearn.pipeline import make_pipeline

BATCH, RATE, MOMENTUM, DECAY, AVERAGE, VISIBLE_BIAS = 100, 0.2, 0.5, 0.0002, 5, -1.0986
MLP_RATE = 0.1
F32 = np.float32


def logistic(z):
    """In place, through tanh, which NumPy vectorises best."""
    z *= 0.5
    np.tanh(z, out=z)
    z *= 0.5
    z += 0.5
    return z


def items(inputs):
    """The double-context task has 16, and in the dense input every trial is another."""
    return slice(16 if inputs.shape[1] == 8 else None)


def one_hot(labels):
    return np.eye(labels.max() + 1, dtype=F32)[labels]


def stack_error(top_inputs, labels, w, b, c):
    """Free-energy classification by a stack of top RBMs."""
    k = labels.max() + 1
    field = top_inputs @ w[:, :-k] + c
    scores = [b[..., i] + np.logaddexp(0, field + w[:, i, None]).sum(-1) for i in range(-k, 0)]
    return float((np.argmax(scores, axis=0) != labels).mean())


def numpy_rbm(data, k, hidden, epochs, rng):
    runs, n, visible = data.shape
    w = rng.normal(0, 0.01, (runs, visible, hidden)).astype(F32)
    b, c = np.zeros((runs, 1, visible), F32), np.zeros((runs, 1, hidden), F32)
    b[..., : visible - k] = VISIBLE_BIAS
    theta = [w, b, c]
    velocity, sums, averaged = [t * 0 for t in theta], [t * 0 for t in theta], 0
    for epoch in range(epochs):
        for rows in np.array_split(rng.permutation(n), -(-n // BATCH)):
            v0, mean = data[:, rows], np.full((1, len(rows)), 1 / len(rows), F32)
            p0 = logistic(v0 @ w + c)
            field = (rng.random(p0.shape, F32) < p0).astype(F32) @ w.swapaxes(1, 2) + b
            if k:
                noisy = field[..., -k:] - np.log(
                    rng.standard_exponential((runs, len(rows), k), F32)
                )
            v1 = (rng.random(field.shape, F32) < logistic(field)).astype(F32)
            if k:
                v1[..., -k:] = noisy.argmax(-1)[..., None] == np.arange(k)
            p1 = logistic(v1 @ w + c)
            hebb = (v0.swapaxes(1, 2) @ p0 - v1.swapaxes(1, 2) @ p1) / len(rows)
            gradients = hebb - DECAY * w, mean @ (v0 - v1), mean @ (p0 - p1)
            for t, v, g, s in zip(theta, velocity, gradients, sums, strict=True):
                v *= MOMENTUM
                v += RATE * g
                t += v
                if epoch >= epochs - AVERAGE:
                    s += t
            averaged += epoch >= epochs - AVERAGE
    return [s / averaged for s in sums]


@jax.jit(static_argnums=(2, 3, 4))
def jax_rbm(data, keys, k, hidden, epochs):
    _, n, visible = data.shape
    batches = -(-n // BATCH)

    def fit(data, key):
        def update(carry, step):
            (w, b, c), velocity, sums = carry
            rows, key, weight = step
            up, down, label = jax.random.split(key, 3)
            v0 = data[rows]
            p0 = jax.nn.sigmoid(v0 @ w + c)
            field = jax.random.bernoulli(up, p0).astype(F32) @ w.T + b
            v1 = jax.random.bernoulli(down, jax.nn.sigmoid(field)).astype(F32)
            if k:
                chosen = jax.random.categorical(label, field[:, -k:])
                v1 = v1.at[:, -k:].set(jax.nn.one_hot(chosen, k))
            p1 = jax.nn.sigmoid(v1 @ w + c)
            hebb = (v0.T @ p0 - v1.T @ p1) / len(rows)
            gradients = hebb - DECAY * w, (v0 - v1).mean(0), (p0 - p1).mean(0)
            velocity = jax.tree.map(lambda v, g: MOMENTUM * v + RATE * g, velocity, gradients)
            theta = jax.tree.map(jnp.add, (w, b, c), velocity)
            return (theta, velocity, jax.tree.map(lambda s, t: s + weight * t, sums, theta)), None

        def epoch(carry, step):
            key, weight = step
            keys = jax.random.split(key, batches + 1)
            rows = jax.random.permutation(keys[0], n)[: n // batches * batches].reshape(batches, -1)
            return jax.lax.scan(update, carry, (rows, keys[1:], jnp.full(batches, weight)))[0], None

        keys, last = jax.random.split(key, epochs + 1), min(AVERAGE, epochs)
        b = jnp.where(jnp.arange(visible) < visible - k, VISIBLE_BIAS, 0).astype(F32)
        theta = 0.01 * jax.random.normal(keys[0], (visible, hidden)), b, jnp.zeros(hidden)
        zeros = jax.tree.map(jnp.zeros_like, theta)
        weights = (jnp.arange(epochs) >= epochs - last) / (last * batches)
        w, b, c = jax.lax.scan(epoch, (theta, zeros, zeros), (keys[1:], weights))[0][2]
        return w, b[None], c[None]

    return jax.vmap(fit)(data, keys)


def stacked_dbn(rbm, inputs, labels, runs, layers):
    data = np.broadcast_to(inputs.astype(F32), (runs, *inputs.shape))
    for _ in range(layers - 1):
        w, _, c = rbm(data, 0)
        data = logistic(data @ w + c)
    targets = np.broadcast_to(one_hot(labels), (runs, len(labels), labels.max() + 1))
    top = rbm(np.concatenate([data, targets], axis=2), targets.shape[2])
    return stack_error(data[:, items(inputs)], labels[items(inputs)], *top)


def numpy_dbn(inputs, labels, runs, hidden=40, epochs=50, layers=3):
    rng = np.random.default_rng(0)
    return stacked_dbn(
        lambda data, k: numpy_rbm(data, k, hidden, epochs, rng), inputs, labels, runs, layers
    )


def jax_dbn(inputs, labels, runs, hidden=40, epochs=50, layers=3):
    seeds = iter(range(layers))

    def rbm(data, k):
        keys = jax.random.split(jax.random.key(next(seeds)), runs)
        return [np.asarray(part) for part in jax_rbm(data, keys, k, hidden, epochs)]

    return stacked_dbn(rbm, inputs, labels, runs, layers)


def sklearn_dbn(inputs, labels, runs, hidden=40, epochs=50, layers=3):
    """The nearest equivalent: it has persistent chains, no momentum and no label units."""
    errors = []
    for run in range(runs):
        settings = {"learning_rate": RATE, "batch_size": BATCH, "n_iter": epochs}
        stack = [BernoulliRBM(hidden, random_state=run, **settings) for _ in range(layers)]
        model = make_pipeline(*stack, LogisticRegression()).fit(inputs.astype(F32), labels)
        errors.append(1 - model.score(inputs.astype(F32), labels))
    return float(np.mean(errors))


def mlp_start(inputs, labels, runs, hidden):
    rng, k = np.random.default_rng(0), labels.max() + 1
    first = rng.uniform(-0.5, 0.5, (runs, inputs.shape[1], hidden)).astype(F32)
    second = rng.uniform(-0.5, 0.5, (runs, hidden, k)).astype(F32)
    return first, np.zeros((runs, 1, hidden), F32), second, np.zeros((runs, 1, k), F32)


def orders(rng, runs, trials, epochs):
    """Runs are independent, so each has its own order in each epoch."""
    numbers = np.broadcast_to(np.arange(trials), (runs, epochs, trials))
    return rng.permuted(numbers, axis=2).reshape(runs, -1)


def mlp_error(inputs, labels, w1, b1, w2, b2):
    outputs = logistic(inputs[items(inputs)] @ w1 + b1) @ w2 + b2
    return float((outputs.argmax(-1) != labels[items(inputs)]).mean())


def numpy_mlp(inputs, labels, runs, hidden=40, epochs=50):
    rng, inputs, targets = np.random.default_rng(0), inputs.astype(F32), one_hot(labels)
    w1, b1, w2, b2 = mlp_start(inputs, labels, runs, hidden)
    for t in orders(rng, runs, len(inputs), epochs).T[..., None]:
        x = inputs[t]
        y = logistic(x @ w1 + b1)
        o = logistic(y @ w2 + b2)
        error = MLP_RATE * (targets[t] - o) * o * (1 - o)
        blame = error @ w2.swapaxes(1, 2) * y * (1 - y)
        w2 += y.swapaxes(1, 2) * error
        b2 += error
        w1 += x.swapaxes(1, 2) * blame
        b1 += blame
    return mlp_error(inputs, labels, w1, b1, w2, b2)


@jax.jit
def jax_backprop(theta, inputs, targets, order):
    def fit(theta, order):
        def update(theta, t):
            w1, b1, w2, b2 = theta
            x = inputs[t][None]
            y = jax.nn.sigmoid(x @ w1 + b1)
            o = jax.nn.sigmoid(y @ w2.T + b2)
            error = MLP_RATE * (targets[t] - o) * o * (1 - o)
            blame = (error.T * w2).sum(0) * y * (1 - y)
            return (w1 + x.T * blame, b1 + blame, w2 + error.T * y, b2 + error), None

        return jax.lax.scan(update, theta, order)[0]

    return jax.vmap(fit)(theta, order)


def jax_mlp(inputs, labels, runs, hidden=40, epochs=50):
    rng, inputs = np.random.default_rng(0), inputs.astype(F32)
    order = orders(rng, runs, len(inputs), epochs)  # NumPy shuffles faster than JAX.
    w1, b1, w2, b2 = mlp_start(inputs, labels, runs, hidden)
    theta = jax_backprop((w1, b1, w2.swapaxes(1, 2), b2), inputs, one_hot(labels), order)
    w1, b1, w2, b2 = map(np.asarray, theta)
    return mlp_error(inputs, labels, w1, b1, w2.swapaxes(1, 2), b2)


def sklearn_mlp(inputs, labels, runs, hidden=40, epochs=50):
    """The nearest equivalent: its loss is the cross-entropy."""
    settings = {"solver": "sgd", "batch_size": 1, "momentum": 0, "alpha": 0, "max_iter": epochs}
    errors = []
    for run in range(runs):
        model = MLPClassifier(
            hidden, "logistic", learning_rate_init=MLP_RATE, random_state=run, **settings
        ).set_params(n_iter_no_change=epochs)
        with warnings.catch_warnings(action="ignore"):
            errors.append(1 - model.fit(inputs.astype(F32), labels).score(inputs, labels))
    return float(np.mean(errors))
