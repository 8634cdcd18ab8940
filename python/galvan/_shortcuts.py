"""Lets native code repeat a shader's call, since checking one in Python costs several times its launch."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from ._native import ArrayReader, Pipeline, Shortcut
from ._placement import Operand, Placement
from ._recording import current_launches
from ._sanitizer import current_sanitizer
from ._shader_arguments import Parameter, cast_for, encode_numbers


def make_shortcut(
    pipeline: Pipeline,
    placement: Placement,
    parameters: Mapping[int, Parameter],
    values: Sequence[Any],
    arguments: Mapping[int, object],
    casts: str | Mapping[int, str] | None,
    device: object,
) -> Shortcut | None:
    """From a call that has succeeded. None if it needed more than its arguments' addresses and bytes."""
    conditions = placement.conditions()
    if conditions is None or current_sanitizer.get() or current_launches.get() is not None:
        return None
    slots = []
    for slot, argument in arguments.items():
        value, parameter = values[slot], parameters[slot]
        reader: Any = None
        if isinstance(argument, Operand):
            probes = argument.framework.probes(value)
            if probes is None or argument.device != placement.device or not argument.array.is_row_contiguous:
                return None
            reader = ArrayReader(value, argument.array, *probes)
        elif not isinstance(argument, bytes):
            return None
        elif parameter.components != 1 or type(value) not in (int, float, bool):
            reader = functools.partial(encode_numbers, parameter, cast=cast_for(slot, casts), subject="")
        slots.append((slot, type(value), reader))
    return Shortcut(
        pipeline,
        placement.queue,
        not placement.is_on_callers_stream,
        [current_sanitizer.get, current_launches.get, *conditions],
        len(values),
        slots,
        dict(casts) if isinstance(casts, Mapping) else casts,
        device,
    )
