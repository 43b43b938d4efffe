"""Randomness that does not come from the `rng` argument."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ctaskfw.testing.rules import require, snapshot

TORCH = (
    "It draws from PyTorch's global generator, as dropout and a layer's first weights do. In init "
    "and in learn, call torch.manual_seed(int(rng.integers(2**63))); before predicting, call "
    "model.eval()."
)
_SEEDERS = [
    ("numpy.random", "default_rng"),
    ("numpy.random", "RandomState"),
    ("numpy.random", "PCG64"),
    ("random", "Random"),
    ("torch", "manual_seed"),
    ("jax.random", "PRNGKey"),
    ("jax.random", "key"),
]


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Seed the global generators, and require that those of Python and NumPy go unused."""

    def position() -> list[object]:
        return snapshot([random.getstate(), np.random.get_state()])  # noqa: NPY002

    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    before = position()
    yield
    require(position() == before, "the global state of `random` or `numpy.random` changed")


def torch_position() -> bytes:
    torch = sys.modules.get("torch")
    return bytes(torch.get_rng_state().numpy()) if torch else b""


def require_own_seeds(plugin: Any, run: Callable[[int], object]) -> None:
    """Any generator that the plugin makes for itself must be seeded otherwise in another run."""
    methods = (m for cls in type(plugin).__mro__ for m in vars(cls).values())
    spaces = {id(m.__globals__): m.__globals__ for m in methods if hasattr(m, "__globals__")}
    own = [
        each for each in spaces.values() if not each["__name__"].startswith(("ctaskfw.", "attr"))
    ]
    calls = []
    for seed in 1, 2:
        with _seeds_used(own) as used:
            run(seed)
        calls.append(used)
    for place, seed in calls[0] & calls[1]:
        require(False, f"every run seeds a generator with {seed}, at {place}")


@contextmanager
def _seeds_used(spaces: list[dict[str, Any]]) -> Iterator[set[tuple[str, int]]]:
    used: set[tuple[str, int]] = set()

    def note(arguments: tuple[Any, ...]) -> None:
        caller = sys._getframe(2)
        if any(caller.f_globals is each for each in spaces):
            place = f"{caller.f_code.co_name}, line {caller.f_lineno}"
            used.update((place, int(x)) for x in arguments if isinstance(x, int | np.integer))

    def spy(original: Any) -> Any:
        class Spy(type):  # To isinstance, it is still the original.
            def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
                note((*arguments, *keywords.values()))
                return original(*arguments, **keywords)

            def __instancecheck__(cls, instance: object) -> bool:
                return isinstance(instance, original)

        return Spy("Spy", (), {})

    with ExitStack() as stack:
        for module, name in _SEEDERS:
            if module in sys.modules:
                original = getattr(sys.modules[module], name)
                for names in vars(sys.modules[module]), *spaces:
                    for alias in [key for key, value in names.items() if value is original]:
                        stack.callback(names.__setitem__, alias, original)
                        names[alias] = spy(original)
        yield used
