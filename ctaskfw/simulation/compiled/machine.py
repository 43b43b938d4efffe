"""A loop compiled for one shape of its plugins and states. Importing this loads numba."""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np

from ctaskfw.provenance import libraries
from ctaskfw.simulation.compiled import extensions, overloads
from ctaskfw.simulation.compiled.cache import cached_jit
from ctaskfw.simulation.compiled.cloning import Clones
from ctaskfw.simulation.compiled.packing import NotCompiled

_FOLDER = Path(__file__).parent
_COMPILER = [path.read_bytes() for path in sorted(_FOLDER.glob("*.py"))]
_PLACE = re.compile(r'File "(.+?)", line (\d+)')
_CAUSE = re.compile(
    r"(?:Untyped global name|Unknown attribute|Cannot unify|Can't unify|Use of unsupported|"
    r"Unsupported|Cannot modify readonly)[^\n:]*"
)


_entries: dict[str, tuple[Any, dict[str, Any]]] = {}


class Machine(NamedTuple):
    """`run` takes a tuple of the leaves and the loop's other arguments. `is_current` says if it
    still stands for the code as it is. Other machine code finds it at `address`."""

    run: Callable[..., Any]
    is_current: Callable[[], bool]
    address: int


def machine_for(
    loop: Callable[..., Any], shapes: Sequence[Any], arguments: Any, title: str, pinned: bool
) -> Machine:
    """If they are `pinned`, `run` takes the addresses of the leaves and of a tuple of the other
    arguments, and then the moments to start and stop at."""
    clones, kind = Clones(), numba.typeof(arguments)
    packed = "".join(f"{clones.expression(shape)}, " for shape in shapes)
    body = clones.function(loop)
    call = f"{clones.name(body)}({packed}"
    if pinned:
        # numba optimises a function again inside each caller, which takes seconds for a learner.
        body.targetoptions["inline"] = "always"
        own, shared = (clones.name(overloads.reader_of(each)) for each in kind)
        signature: Any = overloads.STEP
        source = (
            f"def {loop.__name__}(own, shared, start, stop):\n"
            f"    leaves, others = {own}(own), {shared}(shared)\n"
            f"    {call}{''.join(f'others[{n}], ' for n in range(len(kind[1])))}start, stop)"
        )
    else:
        signature, others = (kind,), "".join(f"other{n}, " for n in range(1, len(kind)))
        source = (
            f"def {loop.__name__}(arguments):\n"
            f"    leaves, {others} = {clones.name(overloads.borrowed)}(arguments)\n"
            f"    return {call}{others})"
        )
    key = clones.seal(source, str(kind), _COMPILER, np.__version__)
    if key not in _entries:
        exec(compile(source, __file__, "exec"), clones.names)
        function = clones.names[loop.__name__]
        entry = cached_jit(function, key, title, nogil=True, no_cfunc_wrapper=True)
        _entries[key] = entry, clones.methods
    entry, methods = _entries[key]
    for name, method in methods.items():
        overloads.expect_method(name, method)
    try:
        with warnings.catch_warnings(action="ignore"), extensions.terse_errors():
            entry.compile(signature)
    except Exception as error:
        return Machine(partial(_refuse, _why(error)), clones.is_current, 0)
    (compiled,) = entry.overloads.values()
    address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    # Shapes settle the types, so numba need not look at them on every call.
    return Machine(compiled.entry_point, clones.is_current, address)


def _refuse(why: str, *arguments: Any) -> None:
    raise NotCompiled(why)


def _why(error: Exception) -> str:
    """numba's account is long. The first line that it blames in the user's code is the one."""
    text = re.sub(r"\x1b\[\d+m", "", str(error))
    cause = _CAUSE.search(text)
    calls = [name for name in re.findall(r">>> _*(\w+)\(", text) if name != "find"]
    what = f"it has no `{calls[0]}` for such arguments" if calls else "it cannot be typed"
    if cause:
        what = re.sub(r" of type \w+_[0-9a-f]{24}.*", "", cause[0])
    for file, line in _PLACE.findall(text):
        path = Path(file).resolve()
        ours = path.is_relative_to(_FOLDER.parent.parent)
        if not ours and path.is_file() and libraries.installed_as(str(path)) != "numba":
            return f"numba cannot compile {path.name}, line {line} ({what[:120]})"
    return f"numba cannot compile its methods, or what they return ({what[:120]})"
