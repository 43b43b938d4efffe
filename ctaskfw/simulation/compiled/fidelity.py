"""Where numba's arithmetic differs from NumPy's, the user's code gets NumPy's, or is refused.

These passes touch only the private copies that `cloning` makes. Importing this loads numba.
"""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import errors, ir, ir_utils
from numba.core.imputils import impl_ret_borrowed
from numba.core.rewrites import Rewrite, register_rewrite
from numba.extending import intrinsic

from ctaskfw.simulation.compiled import extensions, products

MARK = "__as_numpy__"  # Among the globals of each such copy.
_PRODUCTS = {("dot", "numpy"): products.dot, ("outer", "numpy"): products.outer}
_POWERS = operator.pow, operator.ipow
_NEGATIVE_POWER = "a whole number is raised to a negative power; make it a float, as in 2.0 ** -n"


def _expressions(func_ir: Any, block: Any) -> Iterator[Any]:
    if MARK in func_ir.func_id.func.__globals__:
        yield from (x for x in block.find_insts(ir.Assign) if isinstance(x.value, ir.Expr))


@register_rewrite("before-inference")
class _Guard(Rewrite):  # type: ignore[misc]
    """Passes an operator's right side through a guard, and redirects products and reductions."""

    def match(self, func_ir: Any, block: Any, *_: Any) -> bool:
        self.func_ir, self.block = func_ir, block
        self.found = [x for x in _expressions(func_ir, block) if self._replacement(x.value)]
        return bool(self.found)

    def _definition(self, variable: Any) -> Any:
        return ir_utils.guard(ir_utils.get_definition, self.func_ir, variable)

    def _replacement(self, expression: Any) -> Any:
        if expression.op == "call":
            return self._reduction(expression) or self._product(expression)
        if expression.op == "binop" and expression.fn is operator.matmul:
            return products.dot
        if expression.op not in ("binop", "inplace_binop") or "guarded" in expression.rhs.name:
            return None
        right = self._definition(expression.rhs)
        if isinstance(right, ir.Const) and not (isinstance(right.value, int) and right.value < 0):
            return None
        is_new = isinstance(right, ir.Expr) and right.op == "binop" and expression.rhs.is_temp
        if expression.fn in _POWERS:
            return _as_exponent
        return expression.op == "inplace_binop" and not is_new and _apart

    def _reduction(self, call: Any) -> Any:
        """For `np.mean(w, axis=0)` or `w.mean(axis=0)`."""
        if {name for name, _ in call.kws} - {"keepdims"} != {"axis"}:
            return None
        name, owner = ir_utils.guard(ir_utils.find_callname, self.func_ir, call) or ("", "")
        is_numpy = isinstance(owner, str) and owner.partition(".")[0] == "numpy"
        is_method = isinstance(owner, ir.Var) and not call.args
        return (is_method or (is_numpy and len(call.args) == 1)) and extensions.ALONG.get(name)

    def _product(self, call: Any) -> Any:
        name = ir_utils.guard(ir_utils.find_callname, self.func_ir, call)
        is_plain = len(call.args) == 2 and not call.kws and call.vararg is None
        return is_plain and _PRODUCTS.get(name)

    def apply(self) -> Any:
        for statement in self.found:
            expression = statement.value
            function = self._replacement(expression)
            own = self._insert(ir.Global("guard", function, statement.loc), statement)
            if expression.op == "call":
                array = expression.args or [self._definition(expression.func).value]
                statement.value = ir.Expr.call(own, array, expression.kws, statement.loc)
                continue
            call = ir.Expr.call(own, [expression.lhs, expression.rhs], (), statement.loc)
            if function is products.dot:
                statement.value = call
            else:
                expression.rhs = self._insert(call, statement)
        return self.block

    def _insert(self, value: Any, before: Any) -> Any:
        variable = self.block.scope.redefine("$guarded", before.loc)
        self.block.body.insert(
            self.block.body.index(before), ir.Assign(value, variable, before.loc)
        )
        self.func_ir._definitions[variable.name].append(value)
        return variable


@register_rewrite("after-inference")
class _Refuse(Rewrite):  # type: ignore[misc]
    """True + True is 2 in Python and True in NumPy, and numba has one type for both."""

    def match(self, func_ir: Any, block: Any, typemap: Any, *_: Any) -> bool:
        for statement in _expressions(func_ir, block):
            sum_ = statement.value
            if sum_._kws.get("fn") in (operator.add, operator.iadd) and all(
                isinstance(typemap[side.name], types.Boolean) for side in (sum_.lhs, sum_.rhs)
            ):
                raise errors.TypingError("Unsupported sum of two truth values", statement.loc)
        return False


def _through(left: Any, right: Any, guard: Any) -> Any:
    """An intrinsic's answer: the right side after the guard, if there is one. Unlike an overload,
    it takes no time to compile where there is none."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if guard:
            return context.compile_internal(builder, guard, signature, values)
        return impl_ret_borrowed(context, builder, right, values[1])

    return right(left, right), generate


@intrinsic  # type: ignore[untyped-decorator]
def _apart(context: Any, left: Any, right: Any) -> Any:
    """NumPy reads all of `w[0]` before `w -= w[0]` changes it."""
    are_arrays = isinstance(left, types.Array) and isinstance(right, types.Array)
    if not are_arrays or not right.mutable:
        return _through(left, right, None)
    return _through(left, right, _columns_apart if right.layout == "F" else _rows_apart)


def _rows_apart(left: Any, right: Any) -> Any:
    return right.copy() if extensions.overlap(left, right) else right


def _columns_apart(left: Any, right: Any) -> Any:
    return np.asfortranarray(right.copy()) if extensions.overlap(left, right) else right


@intrinsic  # type: ignore[untyped-decorator]
def _as_exponent(context: Any, left: Any, right: Any) -> Any:
    """numba would round 2 ** -1 down to 0."""
    are_whole = isinstance(left, types.Integer) and isinstance(right, types.Integer)
    return _through(left, right, _not_negative if are_whole else None)


def _not_negative(left: int, right: int) -> int:
    if right < 0:
        raise ValueError(_NEGATIVE_POWER)
    return right
