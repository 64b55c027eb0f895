"""SIMD operations on the four cross-validation folds of the unknown-word model.

Numba does not vectorise so short a loop. Each argument is a contiguous array that begins with a
float32 for each fold.
"""

from typing import Any

from llvmlite import ir
from numba import types

from hmmcore.kernels import simd

N_FOLDS = 4

_LEARNING_RATE = 0.15
_VECTOR = ir.VectorType(ir.FloatType(), N_FOLDS)


def _get_pointers(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    arrays = zip(signature.args, values, strict=True)
    zero = ir.Constant(ir.IntType(64), 0)
    starts = [simd.element_address(context, builder, *array, zero) for array in arrays]
    return [builder.bitcast(start, _VECTOR.as_pointer()) for start in starts]


@simd.intrinsic
def add_folds(typing: Any, totals: Any, weights: Any) -> Any:
    """`totals += weights`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointers = _get_pointers(context, builder, signature, values)
        builder.store(builder.fadd(*(builder.load(at, align=4) for at in pointers)), pointers[0], 4)

    return types.void(totals, weights), generate


@simd.intrinsic
def adagrad_step_folds(typing: Any, weights: Any, squares: Any, errors: Any) -> Any:
    """AdaGrad: `squares += errors**2`, and `weights -= rate * errors / sqrt(squares)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointers = _get_pointers(context, builder, signature, values)
        weight, square, error = (builder.load(at, align=4) for at in pointers)
        square = builder.fadd(square, builder.fmul(error, error))
        step = builder.fmul(ir.Constant(_VECTOR, [_LEARNING_RATE] * N_FOLDS), error)
        step = builder.fdiv(
            step, simd.call_llvm(builder, f"llvm.sqrt.v{N_FOLDS}f32", _VECTOR, [square])
        )
        builder.store(builder.fsub(weight, step), pointers[0], 4)
        builder.store(square, pointers[1], 4)

    return types.void(weights, squares, errors), generate
