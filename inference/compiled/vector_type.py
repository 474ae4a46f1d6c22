"""Vectors as a Numba type, in generic LLVM that any processor can run.

Vectors of float32 support + - * and /, and vectors of integers support + - * & ^ << and >>. The
right operand may be a scalar.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"vector({dtype}, {lanes})")

    @property
    def floats(self) -> "Vector":
        return Vector(types.float32, self.lanes)

    @property
    def ints(self) -> "Vector":
        return Vector(types.int32, self.lanes)

    @property
    def in_llvm(self) -> Any:
        return ir.VectorType(
            ir.FloatType() if self.dtype == types.float32 else ir.IntType(self.dtype.bitwidth),
            self.lanes,
        )


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.in_llvm)


def shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(lanes))(lanes))


def broadcast(context: Any, builder: Any, value: Any, source: Any, vector: Vector) -> Any:
    if isinstance(source, Vector):
        return value
    blank, scalar = vector.in_llvm(None), context.cast(builder, value, source, vector.dtype)
    first = builder.insert_element(blank, scalar, INT32(0))
    return shuffle(builder, first, blank, [0] * vector.lanes)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def members(builder: Any, value: Any, kind: Any) -> list[tuple[Any, Any]]:
    """The values and types in a tuple, or else the one given."""
    if isinstance(kind, types.BaseTuple):
        return list(zip(cgutils.unpack_tuple(builder, value), kind, strict=True))
    return [(value, kind)]


def address(context: Any, builder: Any, signature: Any, values: Any, lanes: int) -> Any:
    """A pointer to the vector at `array[index]`, which are an intrinsic's first arguments."""
    array_type, index_type = signature.args[:2]
    given = members(builder, values[1], index_type)
    return address_in(context, builder, values[0], array_type, given, lanes)


def address_in(
    context: Any, builder: Any, value: Any, array_type: Any, given: list[Any], lanes: int
) -> Any:
    """It is checked when Numba's bounds checks are on."""
    array = context.make_array(array_type)(context, builder, value)
    index = [context.cast(builder, each, source, types.intp) for each, source in given]
    if context.enable_boundscheck:
        last = [*index[:-1], builder.add(index[-1], index[-1].type(lanes - 1))]
        cgutils.get_item_pointer(context, builder, array_type, array, last, boundscheck=True)
    pointer = cgutils.get_item_pointer(
        context, builder, array_type, array, index, boundscheck=context.enable_boundscheck
    )
    stored = ir.VectorType(context.get_data_type(array_type.dtype), lanes)
    return builder.bitcast(pointer, stored.as_pointer())


def _register_operator(function: Any, for_floats: str | None, for_ints: str | None) -> None:
    instructions = {types.float32: for_floats, types.int32: for_ints, types.int16: for_ints}

    @type_callable(function)
    def infer(_: Any) -> Callable[..., Any]:
        def typer(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
            supported = isinstance(left, Vector) and instructions[left.dtype]
            return left if supported and (right == left or right in types.number_domain) else None

        return typer

    @lower_builtin(function, Vector, Vector)
    @lower_builtin(function, Vector, types.Number)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, other = signature.args
        instruction = getattr(builder, str(instructions[vector.dtype]))
        return instruction(values[0], broadcast(context, builder, values[1], other, vector))


_register_operator(operator.add, "fadd", "add")
_register_operator(operator.sub, "fsub", "sub")
_register_operator(operator.mul, "fmul", "mul")
_register_operator(operator.truediv, "fdiv", None)
_register_operator(operator.and_, None, "and_")
_register_operator(operator.xor, None, "xor")
_register_operator(operator.lshift, None, "shl")
_register_operator(operator.rshift, None, "ashr")
