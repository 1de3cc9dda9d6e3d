"""`Lanes`: one float32 for each of 16 agents, as a value that numba keeps in SIMD registers.

A kernel written on lanes reads like code for one agent, with `where` in place of `if`. Every
operation is IEEE arithmetic on each lane alone, so an agent's result does not depend on its lane,
its neighbours or the CPU's vector width. Plain numbers mix with lanes, as in NumPy.

Lanes live in *blocks*: C-ordered float32 arrays of shape (rows, WIDTH), one row a quantity.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
GROUP_WIDTH = 4  # The lanes in the narrowest SIMD register,
GROUPS = WIDTH // GROUP_WIDTH  # which `load_groups` fills with one instruction.

type Lanes = Any
type Mask = Any

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_GROUP = ir.VectorType(ir.FloatType(), GROUP_WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_BITS = ir.VectorType(ir.IntType(1), WIDTH)


class _Vector(types.Type):
    """The numba type of lanes and of masks."""


_LANES, _MASK = _Vector("Lanes"), _Vector("Mask")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, _FLOATS if vector == _LANES else _BITS)


def new_blocks(*shape: int) -> np.ndarray:
    """Zeros of shape (*shape, WIDTH), with every row on a cache line of its own."""
    size = math.prod(shape) * WIDTH
    memory = np.zeros(size + WIDTH, np.float32)
    skip = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[skip : skip + size].reshape(*shape, WIDTH)


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, _Vector):
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS([0] * WIDTH))


def _define(function: Any, arity: int, result: Any, emit: Callable[..., Any]) -> Any:
    """Makes `function` on lanes compile to `emit(builder, *operands)`."""
    is_operator = getattr(operator, function.__name__, None) is function

    def infer(*kinds: Any) -> Any:
        ours = not is_operator or any(isinstance(kind, _Vector) for kind in kinds)
        return result if ours else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_widen(context, builder, *pair) for pair in pairs))

    # numba reads the number of arguments from the typer's signature.
    typers = (lambda a: infer(a), lambda a, b: infer(a, b), lambda a, b, c: infer(a, b, c))
    type_callable(function)(lambda context: typers[arity - 1])
    if not is_operator:
        lower_builtin(function, *[types.Any] * arity)(lower)
    elif arity == 1:
        lower_builtin(function, _Vector)(lower)
    else:
        for kinds in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
            lower_builtin(function, *kinds)(lower)
    return function


def _primitive(name: str, arity: int, result: Any, emit: Callable[..., Any]) -> Any:
    def function(*operands: Lanes) -> Lanes:
        raise TypeError(f"{name} exists only inside kernels")

    function.__name__ = function.__qualname__ = name
    return _define(function, arity, result, emit)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *operands: Any) -> Any:
        signature = ir.FunctionType(_FLOATS, [_FLOATS] * len(operands))
        full_name = f"llvm.{name}.v{WIDTH}f32"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, full_name), operands
        )

    return emit


def _compare(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


def _pick(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def _power_of_two(builder: Any, exponent: Any) -> Any:
    biased = builder.add(builder.fptosi(exponent, _INTEGERS), _INTEGERS([127] * WIDTH))
    return builder.bitcast(builder.shl(biased, _INTEGERS([23] * WIDTH)), _FLOATS)


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64))


_define(operator.add, 2, _LANES, ir.IRBuilder.fadd)
_define(operator.sub, 2, _LANES, ir.IRBuilder.fsub)
_define(operator.mul, 2, _LANES, ir.IRBuilder.fmul)
_define(operator.truediv, 2, _LANES, ir.IRBuilder.fdiv)
_define(operator.neg, 1, _LANES, ir.IRBuilder.fneg)
_define(operator.and_, 2, _MASK, ir.IRBuilder.and_)
_define(operator.or_, 2, _MASK, ir.IRBuilder.or_)
_define(operator.invert, 1, _MASK, ir.IRBuilder.not_)
_define(operator.lt, 2, _MASK, _compare("<"))
_define(operator.le, 2, _MASK, _compare("<="))
_define(operator.gt, 2, _MASK, _compare(">"))
_define(operator.ge, 2, _MASK, _compare(">="))
_define(operator.eq, 2, _MASK, _compare("=="))

broadcast = _primitive("broadcast", 1, _LANES, lambda builder, value: value)
where = _primitive("where", 3, _LANES, ir.IRBuilder.select)
fma = _primitive("fma", 3, _LANES, _llvm("fma"))  # a * b + c, rounded once
absolute = _primitive("absolute", 1, _LANES, _llvm("fabs"))
sqrt = _primitive("sqrt", 1, _LANES, _llvm("sqrt"))
floor = _primitive("floor", 1, _LANES, _llvm("floor"))
rint = _primitive("rint", 1, _LANES, _llvm("rint"))
minimum = _primitive("minimum", 2, _LANES, _pick("<"))  # The second operand, if either is NaN.
maximum = _primitive("maximum", 2, _LANES, _pick(">"))  # Likewise.
power_of_two = _primitive("power_of_two", 1, _LANES, _power_of_two)  # Whole numbers, to +-126.
bits = _primitive("bits", 1, types.int64, _bits)  # Bit i is set where lane i of a mask is true.


def _row_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    block = context.make_array(signature.args[0])(context, builder, values[0])
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    first = builder.gep(block.data, [builder.mul(row, row.type(WIDTH))])
    return builder.bitcast(first, _FLOATS.as_pointer())


def _load(typing_context: Any, block: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, values), align=4, typ=_FLOATS)

    return (_LANES(block, row), emit) if block == types.float32[:, ::1] else None


def _store(typing_context: Any, block: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = _widen(context, builder, values[2], signature.args[2])
        builder.store(lanes, _row_address(context, builder, signature, values), align=4)

    return (types.none(block, row, value), emit) if block == types.float32[:, ::1] else None


def _gather(typing_context: Any, table: Any, rows: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row_type = ir.VectorType(ir.FloatType(), 4)
        data = context.make_array(table)(context, builder, values[0]).data
        shift = context.cast(builder, values[2], offset, types.intp)
        base = builder.gep(data, [builder.mul(shift, shift.type(4))])
        # In units of one float, which an x86 address can scale by itself.
        starts = builder.mul(builder.fptosi(values[1], _INTEGERS), _INTEGERS([4] * WIDTH))
        loaded = []
        for lane in range(WIDTH):
            start = builder.extract_element(starts, ir.IntType(32)(lane))
            address = builder.gep(base, [builder.zext(start, shift.type)])
            row = builder.bitcast(address, row_type.as_pointer())
            loaded.append(builder.load(row, align=4, typ=row_type))
        columns = _transposed(builder, loaded)
        return context.make_tuple(builder, signature.return_type, columns)

    return (
        (types.UniTuple(_LANES, 4)(table, rows, offset), emit)
        if table == types.float32[:, ::1]
        else None
    )


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """The four columns of WIDTH rows, by shuffles within groups of four, which every CPU has."""

    def shuffle(first: Any, second: Any, places: Any) -> Any:
        order = list(places)
        mask = ir.VectorType(ir.IntType(32), len(order))(order)
        return builder.shuffle_vector(first, second, mask)

    def joined(parts: list[Any]) -> Any:
        half = len(parts) // 2
        if not half:
            return parts[0]
        return shuffle(joined(parts[:half]), joined(parts[half:]), range(4 * len(parts)))

    def mixed(first: Any, second: Any, pattern: tuple[int, ...]) -> Any:
        groups = range(0, WIDTH, 4)
        return shuffle(first, second, (group + place for group in groups for place in pattern))

    a, b, c, d = (joined(rows[lane::4]) for lane in range(4))
    columns = []
    for pair in (0, 2):
        interleaved = (pair, WIDTH + pair, pair + 1, WIDTH + pair + 1)
        upper, lower = mixed(a, b, interleaved), mixed(c, d, interleaved)
        for half in (0, 2):
            columns.append(mixed(upper, lower, (half, half + 1, WIDTH + half, WIDTH + half + 1)))
    return columns


# gather(table, rows, offset): the four columns of each lane's own row + offset of an (n, 4) table.
gather: Any = intrinsic(_gather)
load: Any = intrinsic(_load)  # load(block, row)
store: Any = intrinsic(_store)  # store(block, row, lanes)


def _load_groups(typing_context: Any, block: Any, places: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats, table = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:2], values, strict=False)
        )
        row = context.cast(builder, values[2], signature.args[2], types.intp)
        first, parts = builder.mul(row, row.type(GROUPS)), []
        for group in range(GROUPS):
            place = builder.load(builder.gep(table, [builder.add(first, row.type(group))]))
            address = builder.gep(floats, [builder.zext(place, row.type)])
            pointer = builder.bitcast(address, _GROUP.as_pointer())
            parts.append(builder.load(pointer, align=4, typ=_GROUP))
        while len(parts) > 1:
            size = 2 * parts[0].type.count
            both = ir.VectorType(ir.IntType(32), size)(list(range(size)))
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [builder.shuffle_vector(low, high, both) for low, high in pairs]
        return parts[0]

    fits = block == types.float32[:, ::1] and places == types.uint32[:, ::1]
    return (_LANES(block, places, index), emit) if fits else None


# load_groups(block, places, index): each group of lanes from a row of its own. `places` has the
# shape (n, GROUPS), and holds row * WIDTH + the group's first lane.
load_groups: Any = intrinsic(_load_groups)
