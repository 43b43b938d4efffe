"""Gymnasium's environments as tasks."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np

from ctaskfw import Rng, Shown, UsageError, World, earn, param, present


@attrs.define
class _Session:
    """`observation` is None between episodes."""

    environment: Any
    seed: int | None
    observation: Any = None
    info: Mapping[str, Any] = attrs.field(factory=dict)
    is_cut_off: bool = False


@attrs.frozen(kw_only=True, slots=False)
class Gym(World):
    """A Gymnasium environment with discrete actions (needs the extra `gym`).

    Other parameters go to the environment, as in gym:id=FrozenLake-v1:is_slippery=false. It is
    seeded once for each run. `info["action_mask"]` says what is on offer, and NeuroGym's right
    answer is the best response.
    """

    cite: ClassVar[str] = "Towers et al. (2024). Gymnasium. arXiv:2407.17032."
    compiled: ClassVar = False
    inapplicable: ClassVar = {
        "shows-everything": "an environment may have states that cannot be reached",
        "best-earns-most": "an environment cannot be copied in the middle of an episode",
        "best-earns-more": "an environment cannot be copied in the middle of an episode",
        "compiled-agrees": "an environment always runs as Python",
    }
    id: Any = param("FrozenLake-v1", doc="a registered id, or an environment")
    options: dict[str, Any] = param(attrs.Factory(dict), rest=True)

    @property
    def responses(self) -> list[str]:
        actions = self._spaces[1]
        return [str(actions.start + n) for n in range(actions.n)]

    @property
    def factors(self) -> dict[str, Any]:
        return dict(_factors(self._spaces[0], "observation"))

    @cached_property
    def _spaces(self) -> tuple[Any, Any]:
        environment = self._make()  # First, as it says how to install Gymnasium.
        from gymnasium import spaces

        if not isinstance(environment.action_space, spaces.Discrete):
            raise UsageError(f"its actions must be Discrete, and not {environment.action_space}.")
        self._require_repeatable()
        # A space's own generator is unseeded, and would make every copy of this task differ.
        return tuple(
            _unseeded(each) for each in (environment.observation_space, environment.action_space)
        )

    def start(self, rng: Rng) -> _Session:
        return _Session(self._make(), int(rng.integers(2**31)))

    def show(self, session: _Session, rng: Rng) -> Shown:
        if session.observation is None:
            _reset(session)
        observation, mask = session.observation, session.info.get("action_mask")
        if session.is_cut_off:  # This was the input that would have come.
            session.observation, session.is_cut_off = None, False
        return present(
            list(_levels(self._spaces[0], observation)),
            best=_right_answer(session.environment.unwrapped),
            options=() if mask is None else np.flatnonzero(mask),
        )

    def respond(self, session: _Session, shown: Shown, response: int, rng: Rng) -> Any:
        step = session.environment.step(int(self._spaces[1].start + response))
        observation, reward, terminated, truncated, session.info = step
        session.observation = None if terminated else observation
        session.is_cut_off = bool(truncated and not terminated)
        # NeuroGym never ends an episode, but says when a trial is over.
        done = terminated or session.info.get("new_trial", False)
        return earn(float(reward), done=done, truncated=session.is_cut_off)

    def _make(self) -> Any:
        if not isinstance(self.id, str):
            return deepcopy(self.id)
        try:
            import gymnasium

            return gymnasium.make(self.id, **self.options)
        except ImportError as error:
            raise UsageError(f"{error}. Install ctaskfw with its extra 'gym'.") from error
        except Exception as error:
            raise UsageError(f"Gymnasium cannot make '{self.id}': {error}") from error

    def _require_repeatable(self) -> None:
        """Results must follow from the seed, or they could be neither repeated nor reused."""
        seen = []
        for _ in range(2):
            session, steps = _Session(self._make(), 0), []
            space = session.environment.action_space
            for action in np.random.default_rng(0).integers(space.n, size=200):
                if session.observation is None:
                    _reset(session)
                offered = np.flatnonzero(session.info.get("action_mask", np.ones(space.n)))
                step = session.environment.step(int(space.start + offered[action % len(offered)]))
                session.observation, session.info = None if any(step[2:4]) else step[0], step[4]
                steps.append(repr(step[:2]))
            seen.append(steps)
        if seen[0] != seen[1]:
            raise UsageError(
                "the environment does not repeat itself after reset(seed=...), so its results "
                "could not be repeated. It must draw only from self.np_random."
            )


def _reset(session: _Session) -> None:
    """Gymnasium asks for a seed on the first reset only."""
    inner = session.environment.unwrapped
    if session.seed is not None and hasattr(inner, "new_trial"):  # NeuroGym has its own generator.
        inner.seed(session.seed)
    session.observation, session.info = session.environment.reset(seed=session.seed)
    session.seed = None


def _right_answer(environment: Any) -> int:
    """NeuroGym's, for the step to come."""
    answers = getattr(environment, "gt", None)
    if not hasattr(environment, "new_trial") or answers is None or np.ndim(answers) != 1:
        return -1
    return int(answers[environment.t_ind])


def _unseeded(space: Any) -> Any:
    space = deepcopy(space)
    space.seed(0)
    return space


def _parts(space: Any) -> Mapping[Any, Any] | None:
    inner = getattr(space, "spaces", None)
    return inner if inner is None or isinstance(inner, Mapping) else dict(enumerate(inner))


def _factors(space: Any, name: str) -> Iterator[tuple[str, Any]]:
    from gymnasium import spaces

    if (parts := _parts(space)) is not None:
        for key, part in parts.items():
            yield from _factors(part, f"{name}[{key}]")
    elif isinstance(space, spaces.Discrete):
        yield name, range(space.start, space.start + space.n)
    elif isinstance(space, spaces.MultiDiscrete):
        for n, (start, size) in enumerate(
            zip(space.start.ravel(), space.nvec.ravel(), strict=True)
        ):
            yield f"{name}[{n}]", range(start, start + size)
    elif isinstance(space, spaces.Box | spaces.MultiBinary):
        yield from ((f"{name}[{n}]", float) for n in range(int(np.prod(space.shape))))
    else:
        raise UsageError(f"observations from {space} cannot be made into inputs.")


def _levels(space: Any, observation: Any) -> Iterator[float]:
    if (parts := _parts(space)) is not None:
        for key, part in parts.items():
            yield from _levels(part, observation[key])
    else:
        yield from np.ravel(observation - getattr(space, "start", 0)).tolist()
