"""Short vectors as numba values, so that a kernel says what stays in registers.

A vector is one or more registers of eight lanes. They are LLVM's generic vectors, which it maps
to AVX, NEON or plain code. No sum is reordered, so results do not depend on how loops are split.
"""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable

from ctaskfw_learners.aligned import LANES
from ctaskfw_learners.kernels.jit import helper, inlined

# Five registers: enough independent sums to hide latency, and two such rows still fit in the
# sixteen registers of AVX2.
WIDE = 5 * LANES

Vector = Any
Code = Callable[..., Any]
intrinsic: Callable[[Code], Code] = numba_intrinsic


class VectorType(types.Type):  # type: ignore[misc]
    """`width` lanes of float32 or uint32."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width, self.registers = dtype, width, width // LANES
        super().__init__(f"Vector({dtype}, {width})")

    @property
    def register(self) -> Any:
        return ir.VectorType(
            ir.FloatType() if self.dtype == types.float32 else ir.IntType(32), LANES
        )

    @property
    def llvm(self) -> Any:
        return ir.ArrayType(self.register, self.registers)


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    order = ir.Constant(ir.VectorType(cgutils.int32_t, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, second, order)


def _vector_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, VectorType)), None)


def _each_register(emit: Code, join: Code = cgutils.pack_array) -> Code:
    """Code for `emit(builder, *registers)`, with numbers among the operands copied to each lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _vector_among(*signature.args)

        def registers(value: Any, given: Any) -> Any:
            if given == kind:
                return cgutils.unpack_tuple(builder, value)
            lane = context.cast(builder, value, given, kind.dtype)
            first = builder.insert_element(kind.register(ir.Undefined), lane, cgutils.int32_t(0))
            return [_shuffle(builder, first, first, [0] * LANES)] * kind.registers

        operands = zip(*map(registers, values, signature.args), strict=True)
        return join(builder, [emit(builder, *each) for each in operands])

    return generate


def _only(builder: Any, results: Sequence[Any]) -> Any:
    (result,) = results
    return result


def _floating(register: Any) -> bool:
    return isinstance(register.type.element, ir.FloatType)


def _define(symbol: Any, for_floats: str, for_integers: str) -> None:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, for_floats if _floating(a) else for_integers)(a, b)

    type_callable(symbol)(lambda _: lambda a, b: _vector_among(a, b))
    for pair in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(symbol, *pair)(_each_register(emit))


type_callable(operator.neg)(lambda _: lambda a: _vector_among(a))
lower_builtin(operator.neg, VectorType)(_each_register(lambda builder, a: builder.fneg(a)))
_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "udiv")
_define(operator.xor, "xor", "xor")
_define(operator.lshift, "shl", "shl")
_define(operator.rshift, "lshr", "lshr")


def _fused(builder: Any, *operands: Any) -> Any:
    name, kind = f"llvm.fmuladd.v{LANES}f32", operands[0].type
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(kind, [kind] * 3), name
    )
    return builder.call(function, operands)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""
    return _vector_among(a, b, c)(a, b, c), _each_register(_fused)


def _extreme(order: str) -> Code:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        compare = builder.fcmp_ordered if _floating(a) else builder.icmp_signed
        return builder.select(compare(order, a, b), a, b)

    return intrinsic(lambda _, a, b: (a(a, b), _each_register(emit)))


minimum, maximum = _extreme("<"), _extreme(">")


@intrinsic
def below(_: Any, a: Any, b: Any) -> Any:
    """The byte whose bit i says whether a[i] < b[i], for narrow vectors."""

    def emit(builder: Any, x: Any, y: Any) -> Any:
        return builder.bitcast(builder.fcmp_ordered("<", x, y), ir.IntType(LANES))

    return types.uint8(a, b), _each_register(emit, _only)


@intrinsic
def reinterpret(_: Any, vector: Any) -> Any:
    """The same bits as integers if they were floats, and as floats if they were integers."""
    other = types.uint32 if vector.dtype == types.float32 else types.float32
    kind = VectorType(other, vector.width)
    return kind(vector), _each_register(lambda builder, x: builder.bitcast(x, kind.register))


@intrinsic
def dot(_: Any, a: Any, b: Any, start: Any) -> Any:
    """A narrow vector: `start` plus the products a * b, summed over registers, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, second, (sums,) = (cgutils.unpack_tuple(builder, value) for value in values)
        pairs = zip(first, second, strict=True)
        return cgutils.pack_array(
            builder, [reduce(lambda c, ab: _fused(builder, *ab, c), pairs, sums)]
        )

    return start(a, b, start), generate


def _mixer(*lanes: int) -> Code:
    emit = _each_register(lambda builder, a, b: _shuffle(builder, a, b, lanes))
    return intrinsic(lambda _, a, b: (a(a, b), emit))


# Each picks from two narrow vectors, whose lanes are numbered 0-7 and 8-15.
evens, odds = _mixer(0, 2, 8, 10, 4, 6, 12, 14), _mixer(1, 3, 9, 11, 5, 7, 13, 15)
lower_halves, upper_halves = _mixer(0, 1, 2, 3, 8, 9, 10, 11), _mixer(4, 5, 6, 7, 12, 13, 14, 15)


def _zeros(width: int) -> Code:
    kind = VectorType(types.float32, width)
    return intrinsic(lambda _: (kind(), lambda *_: kind.llvm(None)))


narrow, wide = _zeros(LANES), _zeros(WIDE)


@intrinsic
def width(_: Any, vector: Any) -> Any:
    return types.intp(vector), lambda *_: cgutils.intp_t(vector.width)


def _addresses(context: Any, builder: Any, kinds: Any, values: Any, vector: Any) -> Any:
    # These loops are unrolled by hand already; LLVM's own unrolling only slows them.
    builder.function.attributes.add("optsize")
    (array_kind, index_kind), (array, index) = kinds, values
    if isinstance(index_kind, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, index), index_kind, strict=True))
    else:
        parts = [(index, index_kind)]
    indices = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    array = context.make_array(array_kind)(context, builder, array)
    pointer = cgutils.get_item_pointer(context, builder, array_kind, array, indices)
    first = builder.bitcast(pointer, vector.register.as_pointer())
    return [builder.gep(first, [cgutils.intp_t(i)]) for i in range(vector.registers)]


@intrinsic
def load(_: Any, like: Any, array: Any, index: Any) -> Any:
    """As many elements as `like` has lanes, from `array[index]` on."""
    kind = VectorType(array.dtype, like.width)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _addresses(context, builder, signature.args[1:], values[1:], kind)
        return cgutils.pack_array(builder, [builder.load(at, align=4) for at in addresses])

    return kind(like, array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        addresses = _addresses(context, builder, signature.args[:2], values[:2], vector)
        for register, at in zip(cgutils.unpack_tuple(builder, values[2]), addresses, strict=True):
            builder.store(register, at, align=4)

    return types.void(array, index, vector), generate


def in_strips(function: Callable[..., None]) -> Callable[..., None]:
    """Turn `function(zero, column, *rest)` into `function(start, stop, *rest)`.

    It covers those columns with wide vectors while they fit, and then with narrow ones.
    """
    name, strip = function.__qualname__, inlined(function)

    def cover(start: int, stop: int, *rest: Any) -> None:
        column = start // LANES * LANES
        while column + WIDE - LANES < stop:
            strip(wide(), column, *rest)
            column += WIDE
        while column < stop:
            strip(narrow(), column, *rest)
            column += LANES

    cover.__qualname__ = f"{name}_in_strips"
    return helper(cover)
