import attrs
import numpy as np

import ctaskfw


@attrs.frozen
class ActorCritic:
    """A tabular actor and critic, both taught by the temporal-difference error."""

    actor_rate: float = ctaskfw.param(0.5, 0, 1, learning_rate=True)
    critic_rate: float = ctaskfw.param(0.2, 0, 1, learning_rate=True)
    discount: float = ctaskfw.param(0.9, 0, 1)

    feedback = ("reward",)
    latents = ("td_error",)

    def init(self, space, rng):
        return np.zeros((space.n_rows, space.n_responses)), np.zeros(space.n_rows)

    def policy(self, preferences, options):
        p = np.zeros(len(preferences))
        p[options] = ctaskfw.softmax(preferences[options])
        return p

    def act(self, state, x, trial):
        return self.policy(state[0][trial.row], trial.options)

    def update(self, state, x, outcome):
        actor, critic = state
        delta = outcome.reward - critic[outcome.row]
        if outcome.truncated or not outcome.done:
            delta += self.discount * critic[outcome.next_row]
        slope = -self.policy(actor[outcome.row], outcome.options)
        slope[outcome.response] += 1
        critic[outcome.row] += self.critic_rate * delta
        actor[outcome.row] += self.actor_rate * delta * slope
        return delta
