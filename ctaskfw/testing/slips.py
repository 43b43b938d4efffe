"""The checks for code that Python accepts, and that cannot be doing what it seems to."""

import ast
import re
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from hypothesis import strategies as st

from ctaskfw.testing.influence import Behaviour
from ctaskfw.testing.rules import Rule, require, rule_maker
from ctaskfw.testing.source import Place, Value, places, watching

_NAN = re.compile(r"(np|numpy|math)\.nan|float\('nan'\)")
_ONE_VALUE = re.compile(r".*\.integers\((0, 1|1)(, size=.*)?\)")
_MAKES_A_COPY = re.compile(
    r"clip|maximum|minimum|round|abs|roll|where|permutation|astype|reshape|sorted|softmax|"
    r"np\.(sort|append|delete)"
)
_BOUNDED_STEP = re.compile(r"(.+) = (min|max)\(\1 ([-+*/]) .+, (-?[\w.]+)\)")
_SPACED = r"np\.(linspace|arange)|\w+\.uniform"
_OTHER_BASE = re.compile(
    rf"\w+\.exp\(({_SPACED})\(\w+\.log(2|10)\(.*|(2|10)(\.0)? \*\* ({_SPACED})\(\w+\.log\(.*|"
    r"np\.logspace\(\w+\.log\((?!.*base=).*"
)
_SPREAD = "sd|std|sigma|width|spread|noise"
_SIZE_OF_A_MEAN = re.compile(r"(np\.)?abs\((errors?\.(mean|sum)\(\)|np\.(mean|sum)\(errors?\))\)")
_OPPOSITES = "+-", "-+", "*/", "/*"
_HARMLESS = "ravel", "argmax", "arange", "astype"
_MOST_LOOKS = 20  # At each statement, in each situation.


def rules(behaviour: Behaviour) -> list[Rule]:
    """For a kind of plugin, which `behaviour` puts to work."""
    found: list[Rule] = []
    rule = rule_maker(found, st.just, count=1)

    @rule("See what was seen.")
    def no_slips(plugin: Any) -> None:
        """Its code has none of these: a comparison with NaN, a draw of only one value, a result
        that is thrown away, a copy that is none, a shift that overwrites what it has yet to move,
        min in place of max, exp of log10, abs of a mean error, crossed branches, or a Gaussian with
        a slip in its divisor."""
        for kind, find in _SLIPS:
            for place in places(plugin, kind):
                cause = find(place.node, place.function)
                require(not cause, str(place), cause or "")

    @rule("See what was seen.")
    def stores_keep_all(plugin: Any) -> None:
        """Writing into an array loses nothing: no fraction, and no repeat of an index."""
        statements = [x for x in places(plugin, ast.Assign | ast.AugAssign) if _target(x.node)]
        looks = dict.fromkeys(statements, 0)
        losses: dict[Place, str] = {}

        def look(place: Place, value: Value) -> None:
            looks[place] += 1
            if looks[place] <= _MOST_LOOKS and (cause := _loss(place.node, value)):
                losses[place] = cause

        for situation in range(3 if statements else 0):
            looks |= dict.fromkeys(looks, 0)
            with watching(statements, look):
                behaviour(plugin, situation)
        for place, cause in losses.items():
            require(False, str(place), cause)

    return found


def _target(statement: Any) -> ast.Subscript | None:
    target = statement.target if isinstance(statement, ast.AugAssign) else statement.targets[0]
    return target if isinstance(target, ast.Subscript) and not _has_call(target) else None


def _has_call(node: ast.AST) -> bool:
    """One that may draw a random number or change the state, and so must not be made twice."""
    calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
    return any(getattr(call.func, "attr", "") not in _HARMLESS for call in calls)


def _loss(statement: Any, value: Value) -> str | None:
    target: Any = _target(statement)
    if not isinstance(array := value(target.value), np.ndarray):
        return None
    reads_itself = ast.unparse(target) in ast.unparse(statement.value)
    if isinstance(statement, ast.AugAssign) or reads_itself:
        numbers = np.arange(array.size).reshape(array.shape)
        written = np.ravel(numbers[value(target.slice)])
        if len(np.unique(written)) < len(written):
            return (
                "An index repeats, and counts only once. Use np.add.at, or draw with replace=False."
            )
    if array.dtype.kind in "iu" and not _has_call(statement) and np.any(value(statement.value) % 1):
        return "The array holds whole numbers, so the fraction is lost. Make it of floats."
    return None


def _against_nan(node: ast.Compare, _: ast.FunctionDef) -> str | None:
    sides = map(ast.unparse, [node.left, *node.comparators])
    return "Nothing equals NaN. Use np.isnan." if any(map(_NAN.fullmatch, sides)) else None


def _one_value(node: ast.Call, _: ast.FunctionDef) -> str | None:
    is_constant = _ONE_VALUE.fullmatch(ast.unparse(node)) and "endpoint" not in ast.unparse(node)
    return "The upper bound is left out, so this is always 0." if is_constant else None


def _unused_result(node: ast.Expr, _: ast.FunctionDef) -> str | None:
    value, is_lost = node.value, isinstance(node.value, ast.BinOp | ast.Compare)
    if isinstance(value, ast.Call) and len(value.args) < 3 + ("clip" in ast.unparse(value.func)):
        name = ast.unparse(value.func)
        is_copy = any(map(_MAKES_A_COPY.fullmatch, (name, name.rpartition(".")[2])))
        is_lost = is_copy and all(each.arg != "out" for each in value.keywords)
    return "This changes nothing in place, and its result is not kept." if is_lost else None


def _other_base(node: ast.Call | ast.BinOp, _: ast.FunctionDef) -> str | None:
    is_mixed = _OTHER_BASE.fullmatch(ast.unparse(node))
    return "The power does not undo the logarithm: they have different bases." if is_mixed else None


def _smear(node: ast.For, _: ast.FunctionDef) -> str | None:
    i, over = ast.unparse(node.target), node.iter
    rises = isinstance(over, ast.Call) and ast.unparse(over.func) == "range" and len(over.args) < 3
    shift = rf"(.+)\[{i}\] = \1\[{i} - 1\]|(.+)\[{i} \+ 1\] = \2\[{i}\]"
    smears = rises and any(re.fullmatch(shift, ast.unparse(line)) for line in node.body)
    return "Every place gets the first one's value. Go from the far end." if smears else None


def _piling_up(node: ast.For, _: ast.FunctionDef) -> str | None:
    lines = "\n".join(map(ast.unparse, node.body))
    for copy, original in re.findall(r"^(\w+) = ([a-z_]\w*)$", lines, re.MULTILINE):
        is_kept = not re.search(rf"\b{original}\b", ast.unparse(node.target))
        is_kept &= not re.search(rf"\b{original}\b.* = ", lines)
        if is_kept and re.search(
            rf"^{copy} = {original}\n *{copy}\[.*\] .?= ", lines, re.MULTILINE
        ):
            return f"'{copy}' is no copy of '{original}', so the changes pile up. Use .copy()."
    return None


def _precedence(node: ast.BinOp, _: ast.FunctionDef) -> str | None:
    is_gaussian = re.fullmatch(r".+ / 2(\.0)? \* [\w.]+ \*\* 2", ast.unparse(node))
    is_spread = re.search(rf"({_SPREAD}) \*\* 2$", ast.unparse(node))
    return "It multiplies by the square. Write / (2 * …)." if is_gaussian and is_spread else None


def _doubled(node: ast.BinOp, _: ast.FunctionDef) -> str | None:
    is_doubled = re.fullmatch(
        rf".+ \*\* 2\)? / \(2(\.0)? \* [\w.]*({_SPREAD}) \* 2\)", ast.unparse(node)
    )
    return "The spread is doubled, and not squared. Write ** 2." if is_doubled else None


def _cancelling(node: ast.Call, function: ast.FunctionDef) -> str | None:
    cancels = function.name == "update" and _SIZE_OF_A_MEAN.fullmatch(ast.unparse(node))
    return "Errors of opposite signs cancel. Take abs first." if cancels else None


def _crossed_branches(node: ast.IfExp, _: ast.FunctionDef) -> str | None:
    """As in `self.common_count if rare else self.rare_count`."""
    test, *branches = map(ast.unparse, (node.test, node.body, node.orelse))
    if not all(re.fullmatch(r"self\.\w+", each) for each in branches):
        return None
    first, second = (test.removeprefix("is_") in re.split("[._]", each) for each in branches)
    return "The two branches have changed places." if second and not first else None


def _bounded_on_one_side(node: ast.If, _: ast.FunctionDef) -> str | None:
    """As in x = min(x + step, 1) in one branch, and x = min(x - step, 0) in the other."""
    lines = (ast.unparse(each) for each in ast.walk(node) if isinstance(each, ast.Assign))
    steps = [match.groups() for line in lines if (match := _BOUNDED_STEP.fullmatch(line))]
    for (name, bound, sign, limit), other in combinations(steps, 2):
        if (name, bound) == other[:2] and sign + other[2] in _OPPOSITES and limit != other[3]:
            return f"'{name}' goes both ways, and both are bounded by {bound}. One needs the other."
    return None


_SLIPS: list[tuple[Any, Callable[[Any, ast.FunctionDef], str | None]]] = [
    (ast.Compare, _against_nan),
    (ast.Call, _one_value),
    (ast.Expr, _unused_result),
    (ast.Call | ast.BinOp, _other_base),
    (ast.For, _smear),
    (ast.For, _piling_up),
    (ast.If, _bounded_on_one_side),
    (ast.BinOp, _precedence),
    (ast.BinOp, _doubled),
    (ast.Call, _cancelling),
    (ast.IfExp, _crossed_branches),
]
