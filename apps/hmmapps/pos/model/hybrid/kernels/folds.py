"""SIMD operations on the four cross-validation folds of the unknown-word model.

Numba does not vectorise so short a loop. Each argument is a contiguous array that begins with a
float32 for each fold.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

N_FOLDS = 4

_LEARNING_RATE = 0.15
_VECTOR = ir.VectorType(ir.FloatType(), N_FOLDS)


def _get_pointers(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    arrays = zip(signature.args, values, strict=True)
    starts = [context.make_array(type_)(context, builder, value).data for type_, value in arrays]
    return [builder.bitcast(start, _VECTOR.as_pointer()) for start in starts]


@extending.intrinsic  # type: ignore[untyped-decorator]
def add_folds(typing: Any, totals: Any, weights: Any) -> Any:
    """`totals += weights`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        indices = _get_pointers(context, builder, signature, values)
        builder.store(builder.fadd(*(builder.load(at, align=4) for at in indices)), indices[0], 4)

    return types.void(totals, weights), generate


@extending.intrinsic  # type: ignore[untyped-decorator]
def adagrad_step_folds(typing: Any, weights: Any, squares: Any, errors: Any) -> Any:
    """AdaGrad: `squares += errors**2`, and `weights -= rate * errors / sqrt(squares)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        indices = _get_pointers(context, builder, signature, values)
        weight, square, error = (builder.load(at, align=4) for at in indices)
        llvm_type = ir.FunctionType(_VECTOR, [_VECTOR])
        root = cgutils.get_or_insert_function(builder.module, llvm_type, f"llvm.sqrt.v{N_FOLDS}f32")
        square = builder.fadd(square, builder.fmul(error, error))
        step = builder.fmul(ir.Constant(_VECTOR, [_LEARNING_RATE] * N_FOLDS), error)
        step = builder.fdiv(step, builder.call(root, [square]))
        builder.store(builder.fsub(weight, step), indices[0], 4)
        builder.store(square, indices[1], 4)

    return types.void(weights, squares, errors), generate
