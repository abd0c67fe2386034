"""Loading a sensor's state ahead of its turn. With many sensors, waiting for memory is half of the cost."""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic

from headrace_models.jit import kernel
from headrace_models.sensors import near, profiles
from headrace_models.sensors.learner import LEARNER
from headrace_models.sensors.records import Record

_CACHE_LINE = 64
_LEARNER_FIELDS: Any = LEARNER.fields
_NEAR_FIELDS: Any = near.NEAR.fields
_HEAD_BYTES = _LEARNER_FIELDS["near"][1] + _NEAR_FIELDS["issued"][1]
_ISSUED_BYTES = near.NEAR["issued"].base.itemsize


def _prefetch_instruction(typing_context: Any, item: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.gep(builder.bitcast(arguments[0], pointer), [arguments[1]])
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [address, number(0), number(3), number(1)])  # To read, soon, as data
        return context.get_dummy_value()

    return types.void(item, types.intp), generate


_prefetch = intrinsic(_prefetch_instruction)


@kernel
def head(learner: Record) -> None:
    """The parts that every reading needs."""
    for offset in range(0, _HEAD_BYTES, _CACHE_LINE):
        _prefetch(learner, offset)
    _prefetch(learner.profiles, 0)
    _prefetch(learner.profiles, _CACHE_LINE)
    _prefetch(learner.far, 0)


@kernel
def rings(learner: Record) -> None:
    """The parts that the next reading needs, which the head points to."""
    for ago in range(-1, near.LEADS):
        for offset in range(0, _ISSUED_BYTES, _CACHE_LINE):
            _prefetch(near.issued(learner.near, learner.series, ago), offset)
    if learner.profiles.bins:
        for lead in (1, 4, 7):
            _prefetch(profiles.day_bin(learner.profiles, lead), 0)
