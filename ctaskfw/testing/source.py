"""A plugin's own code: what it says of itself, its syntax, and its values as it runs."""

import ast
import inspect
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from types import FrameType, FunctionType
from typing import Any, NamedTuple

from ctaskfw.contracts.parameters import by_class
from ctaskfw.provenance.digests import names_in
from ctaskfw.simulation.compiled.reach import method_of


class Place(NamedTuple):
    """A piece of syntax, within one of the plugin's functions."""

    node: Any
    function: ast.FunctionDef
    file: str

    def __str__(self) -> str:
        text = ast.unparse(self.node).splitlines()[0]
        return f"{self.function.name}, line {self.node.lineno}: {text}"


Value = Callable[[ast.expr], Any]  # Of an expression, where the code now stands.


def says(plugin: Any, pattern: str) -> bool:
    return bool(re.search(pattern, " ".join((type(plugin).__doc__ or "").split()), re.IGNORECASE))


def uses(plugin: Any, *attributes: str) -> bool:
    return any(place.node.attr in attributes for place in places(plugin, ast.Attribute))


def ignores(plugin: Any, method: str, argument: int) -> bool:
    """Does the method name an argument with that number, and use no more than its size?"""
    for function in (each for each, _ in _functions(type(plugin)) if each.name == method):
        code = ast.parse(re.sub(r"\blen\(\w+\)|\b\w+\.shape\b", "size", ast.unparse(function)))
        used = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
        return any(each.arg not in used for each in function.args.args[argument : argument + 1])
    return False


def places(plugin: Any, kind: Any) -> list[Place]:
    """All syntax of that kind in its methods, and in the functions of their files that they use."""
    return [
        Place(node, function, file)
        for function, file in _functions(type(plugin))
        for node in ast.walk(function)
        if isinstance(node, kind)
    ]


@by_class
def _functions(cls: type) -> list[tuple[ast.FunctionDef, str]]:
    methods = filter(None, (method_of(cls, name) for name in dir(cls) if name[:2] != "__"))
    found = [each for each in methods if not each.__module__.startswith("ctaskfw.")]
    for function in found:  # The list grows on the way.
        named = map(function.__globals__.get, names_in(function.__code__))
        used = (inspect.unwrap(each) for each in named if callable(each))  # From jax.jit, say.
        helpers = (each for each in used if isinstance(each, FunctionType))
        found += [x for x in helpers if x.__module__ == function.__module__ and x not in found]
    return [(tree, each.__code__.co_filename) for each in found for tree in _parsed(each)]


def _parsed(function: FunctionType) -> list[ast.FunctionDef]:
    """Nothing for a lambda, or for code that was typed at a prompt."""
    try:
        lines, first = inspect.getsourcelines(function.__code__)
        module = ast.parse("if 1:\n" + "".join(" " + line for line in lines))
    except (OSError, SyntaxError):
        return []
    block: Any = ast.increment_lineno(module, first - 2).body[0]
    return [node for node in block.body if isinstance(node, ast.FunctionDef)]


@contextmanager
def watching(watched: Sequence[Place], look: Callable[[Place, Value], None]) -> Iterator[None]:
    """`look` is called just before each of those statements runs as Python."""
    by_line = {(each.file, each.node.lineno): each for each in watched}
    names = {(x.file, name) for x in watched for name in (x.function.name, "<listcomp>")}

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        def value(node: ast.expr) -> Any:
            code = compile(ast.Expression(node), "", "eval")
            return eval(code, {**frame.f_globals, **frame.f_locals})

        file = frame.f_code.co_filename
        if event == "line" and (place := by_line.get((file, frame.f_lineno))):
            with suppress(Exception):  # The statement itself then fails, and says why.
                look(place, value)
        return trace if (file, frame.f_code.co_name) in names else None

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(before)
