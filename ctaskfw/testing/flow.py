"""The checks that what a plugin's code works out goes where it was meant to."""

import ast
from collections.abc import Iterator
from typing import Any

from hypothesis import strategies as st

from ctaskfw.testing.rules import Rule, require, rule_maker
from ctaskfw.testing.source import Place, places

RULES: list[Rule] = []
rule = rule_maker(RULES, st.just, count=1)
_LOOPS = ast.For, ast.While
_CLOSURES = ast.FunctionDef, ast.Lambda


@rule(
    "Another name is used in its place. Or the state was meant to change, and only a local name "
    "did: write w[...] = new or w += change, and not w = w + change. If it is left over, delete it."
)
def values_are_used(plugin: Any) -> None:
    """What its code gives a name to, or writes into an array of its own making, is read later."""
    for place in places(plugin, ast.Assign | ast.AugAssign):
        name = _written(place)
        require(not name or _is_read_after(name, place), f"{place}; '{name}' is not read again")
    for place in places(plugin, ast.For):
        for name in _paired_values(place.node):
            require(name in _read(place.function), f"{place} '{name}' is never read")


def _written(place: Place) -> str | None:
    """The local name whose value the statement sets, unless others may see that value too."""
    node, function = place.node, place.function
    target = node.target if isinstance(node, ast.AugAssign) else node.targets[0]
    is_in_place = isinstance(node, ast.AugAssign) or isinstance(target, ast.Subscript)
    while isinstance(target, ast.Subscript):
        target = target.value
    is_shared = any(isinstance(each, ast.Global | ast.Nonlocal) for each in ast.walk(function))
    if is_shared or not isinstance(target, ast.Name) or target.id.startswith("_"):
        return None
    if is_in_place:
        return target.id if _is_private(target.id, place) else None
    is_size = ast.unparse(node.value).startswith(("len(", "space.")) or "shape" in ast.dump(node)
    return None if is_size or len(node.targets) > 1 else target.id


def _is_private(name: str, place: Place) -> bool:
    """Is it by now the result of arithmetic, which nothing else has been given?"""
    made = [
        each
        for each in place.function.body
        if isinstance(each, ast.Assign) and each.lineno < place.node.lineno
        if name in _stored(each)
    ]
    if not made or not isinstance(made[-1].value, ast.BinOp):
        return False
    since = [x for x in ast.walk(place.function) if getattr(x, "lineno", 0) > made[-1].lineno]
    holders = (x for x in since if not isinstance(x, ast.BinOp | ast.Subscript | ast.AugAssign))
    return not any(
        getattr(child, "id", None) == name for x in holders for child in ast.iter_child_nodes(x)
    )


def _is_read_after(name: str, place: Place) -> bool:
    node, everything = place.node, list(ast.walk(place.function))
    loops = [x for x in everything if isinstance(x, _LOOPS) and node in ast.walk(x)]
    closures = [x for x in everything[1:] if isinstance(x, _CLOSURES)]
    later = [x for x in everything if getattr(x, "lineno", 0) > node.end_lineno]
    return name in _read(*loops, *closures, *later)


def _read(*nodes: ast.AST) -> set[str]:
    """The target of += counts, since it may be a view."""
    inside = [each for node in nodes for each in ast.walk(node)]
    added_to = [each.target for each in inside if isinstance(each, ast.AugAssign)]
    names = (each for each in inside if isinstance(each, ast.Name))
    return {x.id for x in names if isinstance(x.ctx, ast.Load) or x in added_to}


def _stored(node: ast.AST) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {each.id for each in names if isinstance(each.ctx, ast.Store)}


def _paired_values(loop: ast.For) -> list[str]:
    """The names that a loop over zip(...) or .items() went out of its way to get."""
    over = ast.unparse(loop.iter)
    is_paired = over.startswith("zip(") or over.endswith(".items()")
    return sorted(name for name in _stored(loop.target) if is_paired and not name.startswith("_"))


@rule("Two arguments have changed places.")
def arguments_in_order(plugin: Any) -> None:
    """No call passes one of its parameters under another's name, and that other one elsewhere."""
    definitions = {each.node.name: each.node for each in places(plugin, ast.FunctionDef)}
    for place in places(plugin, ast.Call):
        passed = dict(_own_arguments(place.node, definitions))
        for name, given in passed.items():
            is_crossed = name != given and name in passed.values()
            require(not is_crossed, f"{place} passes self.{given} as '{name}'")


def _own_arguments(call: ast.Call, definitions: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """For each argument of the form self.x, the name that it is received under, and x."""
    callee = definitions.get(ast.unparse(call.func).removeprefix("self."))
    is_plain = not any(isinstance(each, ast.Starred) for each in call.args)
    names = [x.arg for x in callee.args.args if x.arg != "self"] if callee and is_plain else []
    keywords = ((each.arg, each.value) for each in call.keywords)
    for name, value in (*zip(names, call.args, strict=False), *keywords):
        if name and isinstance(value, ast.Attribute) and ast.unparse(value.value) == "self":
            yield name, value.attr
