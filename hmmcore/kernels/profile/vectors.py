"""More SIMD operations, for profiles: those on a *band* of 128 saturating bytes."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from hmmcore.kernels.simd import call_llvm, element_address, intrinsic

BAND = 128  # Two registers of AVX-512, four of AVX2, eight of SSE or NEON.
FLOOR = -128

_BYTE = ir.IntType(8)
_BYTES = ir.VectorType(_BYTE, BAND)


class _Band(types.Type):  # type: ignore[misc]
    pass


@register_model(_Band)
class _BandModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, band: _Band) -> None:
        super().__init__(manager, band, _BYTES)


_band = _Band("Band")


def _call(builder: Any, name: str, result: Any, operands: Any) -> Any:
    return call_llvm(builder, f"llvm.{name}.v{BAND}i8", result, operands)


@intrinsic
def floor_band(typing: Any) -> Any:
    """A band with `FLOOR` in every lane."""
    return _band(), lambda *_: ir.Constant(_BYTES, [FLOOR] * BAND)


@intrinsic
def add_saturating(typing: Any, band: Any, array: Any, offset: Any) -> Any:
    """Add the signed bytes from `offset` of a contiguous array. A sum stops at either limit."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = element_address(context, builder, array, values[1], values[2])
        address = builder.bitcast(first, _BYTES.as_pointer())
        return _call(builder, "sadd.sat", _BYTES, [values[0], builder.load(address, align=1)])

    return _band(band, array, types.int64), generate


@intrinsic
def max_bands(typing: Any, a: Any, b: Any) -> Any:
    """The larger of two bands, lane by lane."""
    return _band(a, b), lambda context, builder, _, bands: _call(builder, "smax", _BYTES, bands)


@intrinsic
def max_lane(typing: Any, band: Any) -> Any:
    """The largest byte of a band."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "vector.reduce.smax", _BYTE, values)

    return types.int8(band), generate
