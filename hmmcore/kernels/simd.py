"""Vectors of eight doubles as a numba type, so that no kernel depends on the auto-vectoriser.

LLVM maps a vector to whatever registers the processor has. A `Lanes` value is a *bundle* of one
or more vectors; a single vector or a float broadcasts against a bundle. Comparisons of single
vectors give an integer with a bit for each lane. Of numba, this file uses the low-level extension
API alone.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import reduce, wraps
from typing import Any, NoReturn

import numpy as np
from llvmlite import binding, ir
from numba import config, extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from hmmcore.arrays import Floats
from hmmcore.kernels.numba_hooks import is_jit_disabled

LANES = 8
EVERY_LANE = (1 << LANES) - 1


def _has_wide_registers() -> bool:
    """Whether numba compiles for AVX-512: by the target that it is told, or else the host."""
    features = getattr(config, "CPU_FEATURES", None)
    with suppress(RuntimeError):
        features = binding.get_host_cpu_features().flatten() if features is None else features
    return "+avx512f" in (features or "") or getattr(config, "CPU_NAME", None) == "x86-64-v4"


BUNDLE = 8 if _has_wide_registers() else 4
"""The vectors that a loop may accumulate. AVX-512's registers hold 32, but AVX2's and NEON's 8."""

Vector = Any  # A `Lanes` value; it exists in compiled code only.

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(_INT64, LANES)
_INDICES = ir.VectorType(_INT32, LANES)


def allocate_aligned(slots: int) -> Floats:
    """Allocate a buffer of `slots` vectors, none of which straddles a cache line."""
    buffer = np.empty((slots + 1) * LANES)
    return buffer[-buffer.ctypes.data // 8 % LANES :][: slots * LANES]


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define a numba intrinsic: `definition` maps a call's types to a signature and a generator."""

    @wraps(definition)
    def refuse(*_: object) -> NoReturn:
        raise RuntimeError(
            "hmmcore's vector kernels run only as compiled code; unset NUMBA_DISABLE_JIT"
        )

    compiled: Callable[..., Any] = refuse if is_jit_disabled() else extending.intrinsic(definition)
    return compiled


def pack(builder: Any, values: list[Any]) -> Any:
    """Emit an LLVM array of `values`, such as a bundle of vectors."""
    array = ir.Constant(ir.ArrayType(values[0].type, len(values)), ir.Undefined)
    for index, value in enumerate(values):
        array = builder.insert_value(array, value, index)
    return array


def call_llvm(builder: Any, name: str, result: Any, operands: Any) -> Any:
    """Emit a call of the LLVM intrinsic `name`, which returns the type `result`."""
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, operands)


def element_address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    """Emit the address of element `offset` of a contiguous array of the numba type `kind`."""
    fields = cgutils.create_struct_proxy(kind)(context, builder, value=array)
    return builder.gep(fields.data, [offset])


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"Lanes{count}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.ArrayType(_DOUBLES, lanes.count))


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_INDICES, order))


def _broadcast(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.Constant(_DOUBLES, ir.Undefined), number, _INT32(0))
    return _shuffle(builder, first, [0] * LANES)


def _to_double(builder: Any, kind: Any, number: Any) -> Any:
    if isinstance(kind, types.Integer):
        return (builder.sitofp if kind.signed else builder.uitofp)(number, ir.DoubleType())
    return builder.fpext(number, ir.DoubleType())


def _unpack(builder: Any, kind: Any, value: Any, count: int) -> list[Any]:
    if not isinstance(kind, Lanes):
        return [_broadcast(builder, _to_double(builder, kind, value))] * count
    return [builder.extract_value(value, index % kind.count) for index in range(count)]


def _widest_type(*kinds: Any) -> Lanes:
    return Lanes(max(getattr(kind, "count", 1) for kind in kinds))


def _make_lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Return a code generator that applies `emit` to each vector of the operands' bundles."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        count = _widest_type(*signature.args).count
        pairs = zip(signature.args, values, strict=True)
        operands = [_unpack(builder, kind, value, count) for kind, value in pairs]
        results = [emit(builder, *vectors) for vectors in zip(*operands, strict=True)]
        is_bundle = isinstance(signature.return_type, Lanes)
        return pack(builder, results) if is_bundle else results[0]

    return generate


def _define_operator(symbol: Any, emit: Callable[..., Any], returns: Any = None) -> None:
    def typer(left, right):  # type: ignore[no-untyped-def]  # Numba rejects annotations here.
        if isinstance(left, Lanes) or isinstance(right, Lanes):
            return returns or _widest_type(left, right)
        return None

    type_callable(symbol)(lambda context: typer)
    for kinds in (Lanes, Lanes), (Lanes, types.Float), (types.Float, Lanes):
        lower_builtin(symbol, *kinds)(_make_lanewise(emit))


def _make_comparison(relation: str) -> Callable[..., Any]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(relation, left, right), ir.IntType(LANES))
        return builder.zext(bits, _INT64)

    return emit


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
_define_operator(operator.lt, _make_comparison("<"), types.int64)
_define_operator(operator.gt, _make_comparison(">"), types.int64)
_define_operator(operator.eq, _make_comparison("=="), types.int64)


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """A vector with `number` in every lane."""
    return Lanes(1)(number), _make_lanewise(lambda builder, vector: vector)


@intrinsic
def zeros(typing: Any, count: Any) -> Any:
    """A bundle of `count` vectors of zeros; `count` must be a constant."""
    if not isinstance(count, types.IntegerLiteral):
        return None  # Numba then asks again, with the constant's value.
    bundle = ir.Constant(ir.ArrayType(_DOUBLES, count.literal_value), None)
    return Lanes(count.literal_value)(count), lambda *_: bundle


@intrinsic
def registers(typing: Any, slots: Any) -> Any:
    """An array on the stack, with a vector for each item of the tuple `slots`, and one more.

    If every index into it is a constant too, the compiler keeps it in registers.
    """
    kind, count = types.float64[::1], len(slots) + 1

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bundle = ir.ArrayType(_DOUBLES, count)
        with builder.goto_entry_block():
            buffer = builder.alloca(bundle)
            builder.store(ir.Constant(bundle, None), buffer)
        array = cgutils.create_struct_proxy(kind)(context, builder)
        length, itemsize = _INT64(count * LANES), _INT64(8)
        array.data = builder.bitcast(buffer, ir.DoubleType().as_pointer())
        array.nitems, array.shape = length, pack(builder, [length])
        array.itemsize, array.strides = itemsize, pack(builder, [itemsize])
        return array._getvalue()

    return kind(slots), generate


@intrinsic
def as_table(typing: Any, array: Any, rows: Any, columns: Any) -> Any:
    """`array[: rows * columns].reshape(rows, columns)`, which takes far longer to compile."""
    kind = array.copy(ndim=2)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flat = cgutils.create_struct_proxy(array)(context, builder, value=values[0])
        table = cgutils.create_struct_proxy(kind)(context, builder)
        table.data, table.itemsize = flat.data, flat.itemsize
        table.nitems, table.shape = builder.mul(*values[1:]), pack(builder, list(values[1:]))
        table.strides = pack(builder, [builder.mul(values[2], flat.itemsize), flat.itemsize])
        return table._getvalue()

    return kind(array, types.int64, types.int64), generate


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c` in each lane. It is fused, where the processor can do that."""

    def emit(builder: Any, *operands: Any) -> Any:
        return call_llvm(builder, f"llvm.fmuladd.v{LANES}f64", _DOUBLES, operands)

    return _widest_type(a, b, c)(a, b, c), _make_lanewise(emit)


def _if_greater(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)


@intrinsic
def if_greater(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where `a > b`, and `otherwise` in the rest."""
    return _widest_type(a, b, then, otherwise)(a, b, then, otherwise), _make_lanewise(_if_greater)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    return _widest_type(a, b)(a, b), _make_lanewise(
        lambda builder, a, b: _if_greater(builder, a, b, a, b)
    )


@intrinsic
def minimum(typing: Any, a: Any, b: Any) -> Any:
    return _widest_type(a, b)(a, b), _make_lanewise(
        lambda builder, a, b: _if_greater(builder, b, a, a, b)
    )


@intrinsic
def where(typing: Any, bits: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes whose bit is set, and `otherwise` in the rest."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.trunc(values[0], ir.IntType(LANES))
        mask = builder.bitcast(flags, ir.VectorType(ir.IntType(1), LANES))
        choose = _make_lanewise(lambda builder, a, b: builder.select(mask, a, b))
        return choose(context, builder, Lanes(1)(then, otherwise), values[1:])

    return Lanes(1)(types.int64, then, otherwise), generate


@intrinsic
def shift_exponent(typing: Any, value: Any, source: Any) -> Any:
    """`value * 2**k`, where the integer `k` is in the lowest bits of the mantissa of `source`."""

    def emit(builder: Any, value: Any, source: Any) -> Any:
        step = builder.shl(builder.bitcast(source, _INTEGERS), ir.Constant(_INTEGERS, [52] * LANES))
        return builder.bitcast(builder.add(builder.bitcast(value, _INTEGERS), step), _DOUBLES)

    return value(value, source), _make_lanewise(emit)


@intrinsic
def shift_up(typing: Any, before: Any, vector: Any, distance: Any) -> Any:
    """`vector` moved up by a constant `distance`, with the top lanes of `before` moving in."""
    if not isinstance(distance, types.IntegerLiteral):
        return None
    order = ir.Constant(_INDICES, [LANES - distance.literal_value + lane for lane in range(LANES)])
    generate = _make_lanewise(lambda builder, a, b, _: builder.shuffle_vector(a, b, order))
    return vector(before, vector, distance), generate


@intrinsic
def reverse(typing: Any, vector: Any) -> Any:
    """The vector with its lanes in the opposite order."""
    order = [*reversed(range(LANES))]
    return vector(vector), _make_lanewise(lambda builder, lanes: _shuffle(builder, lanes, order))


@intrinsic
def biased_exponent(typing: Any, value: Any) -> Any:
    """`1023 + floor(log2(value))` for a positive normal number."""

    def emit(builder: Any, value: Any) -> Any:
        bits = builder.lshr(builder.bitcast(value, _INTEGERS), ir.Constant(_INTEGERS, [52] * LANES))
        return builder.sitofp(builder.trunc(bits, _INDICES), _DOUBLES)

    return Lanes(1)(value), _make_lanewise(emit)


@intrinsic
def trailing_zeros(typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set in an integer."""
    return bits(bits), lambda context, builder, _, values: builder.cttz(values[0], ir.IntType(1)(0))


def _slot_address(context: Any, builder: Any, kind: Any, array: Any, slot: Any) -> Any:
    address = element_address(context, builder, kind, array, builder.mul(slot, _INT64(LANES)))
    vector = {types.float64: _DOUBLES, types.int32: _INDICES}[kind.dtype]
    return builder.bitcast(address, vector.as_pointer())


def _spaced_addresses(
    context: Any, builder: Any, kind: Any, array: Any, index: Any, gap: Any, count: int
) -> list[Any]:
    """Emit the addresses of `count` vectors from `array[index]` onwards, `gap` numbers apart."""
    first = element_address(context, builder, kind, array, index)
    addresses = [builder.gep(first, [builder.mul(gap, _INT64(k))]) for k in range(count)]
    return [builder.bitcast(address, _DOUBLES.as_pointer()) for address in addresses]


def _load_spaced(context: Any, builder: Any, *where: Any) -> list[Any]:
    return [builder.load(at, align=8) for at in _spaced_addresses(context, builder, *where)]


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    like, array = signature.args[:2]
    stride = values[3] if len(values) > 3 else _INT64(1)
    index, gap = (builder.mul(slots, _INT64(LANES)) for slots in (values[2], stride))
    return pack(builder, _load_spaced(context, builder, array, values[1], index, gap, like.count))


@intrinsic
def load_bundle(typing: Any, like: Any, array: Any, slot: Any) -> Any:
    """As many vectors as `like` holds, from `slot` of a contiguous array of doubles onwards."""
    return like(like, array, types.int64), _load


@intrinsic
def load_apart(typing: Any, like: Any, array: Any, slot: Any, stride: Any) -> Any:
    """As `load_bundle`, with the vectors `stride` slots apart."""
    return like(like, array, types.int64, types.int64), _load


@intrinsic
def load(typing: Any, array: Any, slot: Any) -> Any:
    """The vector at `slot` of a contiguous array of float64 or int32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = builder.load(_slot_address(context, builder, array, *values), align=4)
        converted = builder.sitofp(vector, _DOUBLES) if array.dtype == types.int32 else vector
        return pack(builder, [converted])

    return Lanes(1)(array, types.int64), generate


@intrinsic
def load_run(typing: Any, like: Any, array: Any, index: Any) -> Any:
    """As `load_bundle`, from `array[index]` onwards."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = _load_spaced(
            context, builder, array, values[1], values[2], _INT64(LANES), like.count
        )
        return pack(builder, vectors)

    return like(like, array, types.int64), generate


@intrinsic
def load_across(typing: Any, array: Any, index: Any, stride: Any) -> Any:
    """Eight vectors, of which vector `k` has `array[index + lane * stride + k]` in each lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        runs = _load_spaced(context, builder, array, values[0], values[1], values[2], LANES)
        for _ in range(3):  # Taking the even and the odd entries of pairs thrice is a transpose.
            runs = [
                builder.shuffle_vector(a, b, ir.Constant(_INDICES, [*range(odd, 2 * LANES, 2)]))
                for odd in (0, 1)
                for a, b in zip(runs[::2], runs[1::2], strict=True)
            ]
        return pack(builder, runs)

    return Lanes(LANES)(array, types.int64, types.int64), generate


@intrinsic
def splat_bundle(typing: Any, like: Any, array: Any, index: Any, stride: Any) -> Any:
    """As many vectors as `like` holds, vector `k` filled with `array[index + k * stride]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = element_address(context, builder, array, values[1], values[2])
        offsets = [builder.mul(values[3], _INT64(k)) for k in range(like.count)]
        numbers = [builder.load(builder.gep(first, [offset])) for offset in offsets]
        return pack(builder, [_broadcast(builder, number) for number in numbers])

    return like(like, array, types.int64, types.int64), generate


def _store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    array, _, bundle = signature.args[:3]
    first = _slot_address(context, builder, array, values[0], values[1])
    stride = values[3] if len(values) > 3 else _INT64(1)
    for index, vector in enumerate(_unpack(builder, bundle, values[2], bundle.count)):
        converted = builder.fptosi(vector, _INDICES) if array.dtype == types.int32 else vector
        builder.store(converted, builder.gep(first, [builder.mul(stride, _INT64(index))]), align=4)


@intrinsic
def store(typing: Any, array: Any, slot: Any, bundle: Any) -> Any:
    """Write a bundle from `slot` onwards, into a contiguous array of float64 or int32."""
    return types.void(array, types.int64, bundle), _store


@intrinsic
def store_apart(typing: Any, array: Any, slot: Any, bundle: Any, stride: Any) -> Any:
    """As `store`, with the bundle's vectors `stride` slots apart."""
    return types.void(array, types.int64, bundle, types.int64), _store


@intrinsic
def store_runs(typing: Any, array: Any, index: Any, bundle: Any, gap: Any) -> Any:
    """Write the bundle's vector `k` from `array[index + k * gap]` onwards."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        where = (array, values[0], values[1], values[3], bundle.count)
        addresses = _spaced_addresses(context, builder, *where)
        for k, address in enumerate(addresses):
            builder.store(builder.extract_value(values[2], k), address, align=8)

    return types.void(array, types.int64, bundle, types.int64), generate


def _reduce_lanes(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    for distance in 4, 2, 1:
        partners = [lane ^ distance for lane in range(LANES)]
        vector = combine(vector, _shuffle(builder, vector, partners))
    return builder.extract_element(vector, _INT32(0))


def _sum_lanes(builder: Any, vector: Any) -> Any:
    return _reduce_lanes(builder, vector, builder.fadd)


@intrinsic
def max_lanes(typing: Any, vector: Any) -> Any:
    """The greatest number in a vector."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers = builder.extract_value(values[0], 0)
        return _reduce_lanes(builder, numbers, lambda a, b: _if_greater(builder, a, b, a, b))

    return types.float64(vector), generate


@intrinsic
def sum_lanes(typing: Any, bundle: Any) -> Any:
    """The sum of every number in a bundle."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = _unpack(builder, bundle, values[0], bundle.count)
        return _sum_lanes(builder, reduce(builder.fadd, vectors))

    return types.float64(bundle), generate


@intrinsic
def add_lane_sums(typing: Any, array: Any, index: Any, bundle: Any) -> Any:
    """Add the sum over the lanes of the bundle's vector `k` to `array[index + k]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = element_address(context, builder, array, values[0], values[1])
        for k, vector in enumerate(_unpack(builder, bundle, values[2], bundle.count)):
            address = builder.gep(first, [_INT64(k)])
            builder.store(builder.fadd(builder.load(address), _sum_lanes(builder, vector)), address)

    return types.void(array, types.int64, bundle), generate
