"""Checks PyTorch-style arguments against a kernel's parameters, and turns numbers into bytes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy

from ._native import encode
from ._placement import Operand

_CASTS = {"fp16": "float16", "bf16": "bfloat16"} | {
    name: name for name in ("int32", "int16", "int8", "uint8")
}
_CAST_TO = {dtype: cast for cast, dtype in _CASTS.items()}


class Parameter(NamedTuple):
    slot: int
    name: str
    type_name: str
    # Empty for a struct, a pointer or void, which take any bytes.
    dtype: str
    components: int
    is_writable: bool


def _storage(dtype: str) -> str:
    """Signs are not told apart, since PyTorch has little use for most unsigned types."""
    return "int8" if dtype == "bool" else dtype.removeprefix("u")


def _is_integer(dtype: str) -> bool:
    return _storage(dtype).startswith("int")


def _mismatch(parameter: Parameter, found: str, subject: str, advice: str = "") -> TypeError:
    return TypeError(
        f"{subject}: expected {parameter.dtype} for {parameter.type_name}, found {found}{advice}"
    )


def check_array(parameter: Parameter, operand: Operand, subject: str) -> None:
    dtype = operand.array.dtype
    stored = "float32" if dtype == "complex64" and parameter.components % 2 == 0 else _storage(dtype)
    if parameter.dtype and stored != _storage(parameter.dtype):
        raise _mismatch(parameter, dtype, subject)
    if parameter.is_writable and not operand.framework.is_writable(operand.value):
        raise ValueError(f"{subject}: the array is read-only, but the parameter is not const")


def is_number(value: object) -> bool:
    return isinstance(value, int | float | numpy.integer | numpy.floating | numpy.bool_)


def cast_for(slot: int, casts: str | Mapping[int, str] | None) -> str | None:
    return casts if casts is None or isinstance(casts, str) else casts.get(slot)


def encode_numbers(parameter: Parameter, value: Any, cast: str | None, subject: str) -> bytes:
    """Encodes a number, or a list of them. What a Mac would misread is refused, not converted."""
    is_list = not is_number(value)
    values: Sequence[Any] = value if is_list else [value]
    if not all(map(is_number, values)):
        raise TypeError(f"{subject}: a list holds only numbers, or only arrays")
    if cast is not None and cast not in _CASTS:
        raise ValueError(f"{subject}: expected a cast among {', '.join(_CASTS)}, found {cast!r}")
    if parameter.is_writable:
        raise TypeError(f"{subject}: expected an array, since the parameter is not const, found {value!r}")
    dtype = _CASTS[cast] if cast else "float32" if isinstance(values[0], float | numpy.floating) else "int64"

    if parameter.dtype:
        # The low bytes of one wide integer are a narrow integer.
        narrows = not is_list and dtype == "int64" and _is_integer(parameter.dtype)
        if not narrows and _storage(dtype) != _storage(parameter.dtype):
            remedy = _CAST_TO.get(parameter.dtype) or _CAST_TO.get(_storage(parameter.dtype))
            suits = remedy and _is_integer(dtype) == _is_integer(parameter.dtype)
            raise _mismatch(parameter, dtype, subject, f"; arg_casts={remedy!r} converts it" if suits else "")
        if len(values) < parameter.components:
            raise ValueError(f"{subject}: expected {parameter.components} numbers, found {len(values)}")
        dtype = parameter.dtype

    try:
        data = b"".join(encode(dtype, _plain(each)) for each in values)
    except ValueError as error:
        raise ValueError(f"{subject}: {error}") from None
    # A vector of three is padded to the size of four.
    is_short_vector = parameter.components == len(values) == 3
    return data + bytes(len(data) // 3) if is_short_vector else data


def _plain(number: Any) -> int | float:
    return float(number) if isinstance(number, float | numpy.floating) else int(number)
