"""PyTorch's convention: a whole source file, whose kernels take their buffers by position."""

import os
import struct
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy

from ._errors import Error
from ._native import Array, Device, Launcher, Library, Pipeline
from ._placement import Operand, Placement, default_device, operand_of
from ._recording import current_launches, submit
from ._sanitizer import sanitizer_for
from ._shader_arguments import Parameter, cast_for, check_array, encode_numbers, is_number
from ._shortcuts import make_shortcut
from ._values import MATH_MODES, extents, integers, with_origin

# The layout of PyTorch's `c10::metal::ErrorMessages`.
_MESSAGE = numpy.dtype([("file", "S128"), ("function", "S128"), ("text", "S250"), ("line", "u4")], align=True)
_MESSAGES = numpy.dtype([("count", "u4"), ("messages", _MESSAGE, 30)], align=True)

# An array, inline bytes, or arrays whose addresses are passed.
_Argument = Operand | bytes | list[Operand]


class _UnknownKernelError(AttributeError, Error):
    """PyTorch raises a RuntimeError, and `hasattr` needs an AttributeError."""


class ShaderKernel(Launcher):
    """One kernel of a `ShaderLibrary`.

    A call runs `threads` threads, by default one for each element of the first array. Argument i goes to
    buffer i. Arrays are passed as they are, and are written in place.
    """

    def __init__(self, library: Library, name: str) -> None:
        super().__init__()
        self._library = library
        self._name = name
        self._failure = f"cannot launch '{name}'"
        self._parameters = {each[0]: Parameter(*each) for each in library.buffers(name)}
        self._pipelines: dict[Device, Pipeline] = {}

    @property
    def max_threads_per_threadgroup(self) -> int:
        return self._pipeline(default_device()).max_threads_per_threadgroup

    @property
    def thread_execution_width(self) -> int:
        return default_device().limits.simdgroup_width

    @property
    def static_thread_group_memory_length(self) -> int:
        return self._pipeline(default_device()).static_threadgroup_memory_bytes

    def _launch(
        self,
        *args: Any,
        threads: int | Sequence[int] | None = None,
        group_size: int | Sequence[int] | None = None,
        arg_casts: str | Mapping[int, str] | None = None,
        error_buf_idx: int | None = None,
        device: Device | str | None = None,
        sanitize: bool = False,
    ) -> None:
        """Takes each call that no shortcut does."""
        arguments = self._read_arguments(args, arg_casts, error_buf_idx)
        direct = [each for each in arguments.values() if isinstance(each, Operand)]
        listed = [one for each in arguments.values() if isinstance(each, list) for one in each]
        if threads is None:
            if not direct:
                raise ValueError(f"{self._failure}: it has no array argument, so it needs `threads`")
            threads = direct[0].array.size
        if error_buf_idx is not None:
            if current_launches.get() is not None:
                raise ValueError(f"{self._failure}: a launch with error_buf_idx cannot be recorded")
            messages = numpy.zeros(1, _MESSAGES)
            arguments[error_buf_idx] = log = operand_of(messages.view(numpy.uint8), "the error buffer")
            direct.append(log)

        placement = Placement(direct + listed, device)
        pipeline = self._pipeline(placement.device, sanitize)
        group = self._group(threads, group_size, pipeline)
        written_copies = self._written_copies(arguments, placement.device)
        # An array that is passed twice is copied once, so that its parameters still share memory.
        placed = {
            key: placement.bring(each) for key, each in {id(x.value): x for x in direct + listed}.items()
        }
        slots = [(slot, _bind(each, placed)) for slot, each in arguments.items()]
        indirect = [placed[id(each.value)] for each in listed]
        grid = extents(threads, f"{self._failure}: threads")
        submit(
            placement,
            direct + listed,
            lambda queue, wait: pipeline.dispatch(queue, slots, indirect, grid, group, wait),
        )

        for operand in written_copies:
            operand.array.copy_from(placed[id(operand.value)])
        if error_buf_idx is None and not sanitize:
            shortcut = make_shortcut(
                pipeline, placement, self._parameters, args, arguments, arg_casts, device
            )
            if shortcut is not None:
                self._add_shortcut(shortcut)
        if error_buf_idx is not None and messages["count"][0] != 0:
            file, function, text, line = messages["messages"][0, 0].item()
            raise Error(f"{file.decode()}:{line}: in {function.decode()}: {text.decode(errors='replace')}")

    def _pipeline(self, device: Device, sanitize: bool = False) -> Pipeline:
        if sanitizer := sanitizer_for(sanitize):
            return Pipeline(device, self._library, self._name, sanitizer)
        if device not in self._pipelines:
            self._pipelines[device] = Pipeline(device, self._library, self._name, None)
        return self._pipelines[device]

    def _read_arguments(
        self, args: Sequence[Any], casts: str | Mapping[int, str] | None, error_slot: int | None
    ) -> dict[int, _Argument]:
        if error_slot is not None and (error_slot < len(args) or error_slot not in self._parameters):
            raise ValueError(
                f"{self._failure}: error_buf_idx {error_slot} is not a free buffer of the kernel"
            )
        expected = max((slot + 1 for slot in self._parameters if slot != error_slot), default=0)
        if len(args) != expected:
            names = ", ".join(each.name for each in self._parameters.values() if each.slot != error_slot)
            raise TypeError(f"{self._failure}: expected {expected} arguments ({names}), found {len(args)}")

        arguments: dict[int, _Argument] = {}
        for slot, value in enumerate(args):
            parameter = self._parameters.get(slot)
            if parameter is None:
                continue
            subject = f"{self._failure}: argument {slot} ('{parameter.name}')"
            is_list = isinstance(value, list | tuple)
            if is_list and not value:
                raise ValueError(f"{subject}: the list is empty")
            if is_number(value[0] if is_list else value):
                arguments[slot] = encode_numbers(parameter, value, cast_for(slot, casts), subject)
            elif is_list:
                if parameter.dtype not in ("", "uint64", "int64"):
                    raise TypeError(f"{subject}: a list of arrays gives pointers, not {parameter.type_name}")
                arguments[slot] = [operand_of(each, subject) for each in value]
            else:
                arguments[slot] = operand = operand_of(value, subject)
                check_array(parameter, operand, subject)
        return arguments

    def _group(
        self, threads: int | Sequence[int], given: int | Sequence[int] | None, pipeline: Pipeline
    ) -> tuple[int, int, int]:
        grid = integers(threads, f"{self._failure}: threads")
        if given is None:
            return pipeline.default_group(extents(grid, f"{self._failure}: threads"), len(grid))
        subject = f"{self._failure}: group_size"
        if len(group := integers(given, subject)) != len(grid):
            raise ValueError(f"{subject}: expected {len(grid)} extents, as `threads` has, found {len(group)}")
        return extents(group, subject)

    def _written_copies(self, arguments: Mapping[int, _Argument], device: Device) -> list[Operand]:
        """The arrays that the kernel may write, but that live on another device."""
        moved = [
            (operand, isinstance(argument, list) or self._parameters[slot].is_writable)
            for slot, argument in arguments.items()
            if not isinstance(argument, bytes)
            for operand in (argument if isinstance(argument, list) else [argument])
            if operand.device != device
        ]
        written = [each for each, may_write in moved if may_write and each.framework.is_writable(each.value)]
        if any(_overlap(one, other) for one in written for other, _ in moved if one.value is not other.value):
            raise ValueError(f"{self._failure}: arrays that overlap cannot be copied to {device} and back")
        return written


def _overlap(one: Operand, other: Operand) -> bool:
    (start, end), (other_start, other_end) = one.array.byte_range, other.array.byte_range
    return one.device == other.device and start < other_end and other_start < end


def _bind(argument: _Argument, placed: Mapping[int, Array]) -> Array | bytes:
    if isinstance(argument, list):
        return b"".join(struct.pack("Q", placed[id(each.value)].address) for each in argument)
    return argument if isinstance(argument, bytes) else placed[id(argument.value)]


class ShaderLibrary:
    """What `compile_shader` returns. Its attributes are the source's kernels."""

    def __init__(self, library: Library) -> None:
        self.__library = library

    def __dir__(self) -> list[str]:
        return self.__library.kernels()

    def __getattr__(self, name: str) -> ShaderKernel:
        if name == "_ShaderLibrary__library":
            raise AttributeError(name)
        try:
            kernel = ShaderKernel(self.__library, name)
        except ValueError as error:
            raise _UnknownKernelError(str(error)) from None
        setattr(self, name, kernel)
        return kernel


def compile_shader(source: str, *, allow_tf32: bool = False) -> ShaderLibrary:
    """Parses a Metal file, as `torch.mps.compile_shader` does. Launches are checked against signatures.

    `allow_tf32` lets a GPU round the operands of float `simdgroup_matrix` products to TF32.
    """
    torch_file = getattr(sys.modules.get("torch"), "__file__", None)
    folders = [str(Path(torch_file).parent / "include")] if torch_file else []
    math = "safe" if os.environ.get("PYTORCH_MPS_FAST_MATH", "0") in ("", "0") else "fast"
    _, file, line = with_origin(source, sys._getframe(1), "source")
    # Blank lines in front give the text the line numbers that it has in its file.
    text = "\n" * (line - 1) + source
    return ShaderLibrary(Library(text, file, folders, MATH_MODES.index(math), bool(allow_tf32)))
