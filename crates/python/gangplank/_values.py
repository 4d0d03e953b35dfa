"""Python's values as arguments of MLIR's types, and results as Python's values."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._device import DeviceArray


@dataclass(frozen=True)
class Type:
    """The type of a parameter or a result."""

    text: str
    scalar: str | None
    is_signed: bool | None
    is_complex: bool
    vector: list[int]
    is_memref: bool
    shape: list[int | None] | None
    is_written: bool

    @property
    def is_scalar(self) -> bool:
        return not (self.is_memref or self.vector or self.is_complex)

    @property
    def dtype(self) -> np.dtype[Any]:
        """numpy has no `bf16`, so that is its bits."""
        match self.scalar, self.is_complex:
            case "f32" | "f64", True:
                return np.dtype(np.complex64 if self.scalar == "f32" else np.complex128)
            case "i1", False:
                return np.dtype(np.bool_)
            case "bf16", False:
                return np.dtype(np.uint16)
            case str(name), False:
                kind = "u" if self.is_signed is False else name[0]
                return np.dtype(f"{kind}{int(name[1:]) // 8}")
        raise TypeError(f"numpy has nothing like {self.text}")

    def takes(self, dtype: np.dtype[Any]) -> bool:
        if self.scalar == "bf16" and dtype.name == "bfloat16":
            return True
        own = self.dtype
        is_signless = own.kind == "i" and self.is_signed is None
        kinds = "iu" if is_signless else own.kind
        return dtype.kind in kinds and dtype.itemsize == own.itemsize

    def sizes_of(self, shape: tuple[int, ...]) -> list[int] | None:
        """The memref's sizes, if an array of this shape fits. A vector's are the array's last."""
        rank = len(shape) - len(self.vector)
        stated = self.shape if self.is_memref else []
        if stated is None:
            stated = [None] * max(rank, 0)
        wanted = [*stated, *self.vector]
        if len(wanted) != len(shape):
            return None
        if any(size not in (None, found) for size, found in zip(wanted, shape, strict=True)):
            return None
        return list(shape[:rank])


@dataclass
class Given:
    """An argument that suits its parameter."""

    type: Type
    title: str
    #: A scalar is an array of no dimensions.
    array: NDArray[Any] | DeviceArray
    sizes: list[int]

    @property
    def bits(self) -> int:
        return int.from_bytes(np.asarray(self.array).tobytes(), "little")


def check_arguments(name: str, types: Sequence[Type], values: Sequence[object]) -> list[Given]:
    if len(values) != len(types):
        wanted = ", ".join(type_.text for type_ in types)
        raise TypeError(f"`{name}` takes ({wanted}), but was given {len(values)} arguments")
    pairs = enumerate(zip(types, values, strict=True))
    return [_check(type_, f"argument {at} of `{name}`", value) for at, (type_, value) in pairs]


def _check(type_: Type, title: str, value: object) -> Given:
    demand = f"{title} must be {type_.text}"
    if type_.is_scalar:
        return Given(type_, title, _to_scalar(type_, demand, value), [])
    array = _to_array(type_, demand, value)
    if not type_.takes(array.dtype):
        advice = f"convert it with `.astype('{type_.dtype}')`"
        if isinstance(array, DeviceArray):
            advice = f"make it with `array(values, '{type_.dtype}')`"
        elif type_.scalar == "bf16":
            advice = "give ml_dtypes' bfloat16, or the bits as uint16"
        raise TypeError(f"{demand}, but is an array of {array.dtype}; {advice}")
    sizes = type_.sizes_of(array.shape)
    if sizes is None:
        raise ValueError(f"{demand}, but has the shape {array.shape}")
    if isinstance(array, DeviceArray):
        return Given(type_, title, array if type_.is_memref else np.asarray(array), sizes)
    if type_.is_written and not array.flags.writeable:
        raise ValueError(f"{title} is read-only, and is updated in place")
    return Given(type_, title, array, sizes)


def _to_scalar(type_: Type, demand: str, value: Any) -> NDArray[Any]:
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    dtype = type_.dtype
    is_float = dtype.kind == "f" or type_.scalar == "bf16"
    if not isinstance(value, numbers.Real if is_float else numbers.Integral):
        raise TypeError(f"{demand}, but is of type {type(value).__name__}")
    if type_.scalar == "bf16":
        return _to_bf16(float(value))
    if is_float:
        return np.array(value, dtype)
    whole = operator.index(value)  # type: ignore[arg-type]
    bits = 1 if dtype.kind == "b" else 8 * dtype.itemsize
    least = 0 if dtype.kind in "bu" else -(1 << (bits - 1))
    end = 1 << (bits - 1 if type_.is_signed and bits > 1 else bits)
    if not least <= whole < end:
        raise ValueError(f"{demand}, which can't hold {whole}")
    return np.array(whole % (1 << bits), f"u{dtype.itemsize}").view(dtype)


def _to_bf16(value: float) -> NDArray[np.uint16]:
    """The upper half of an `f32`, rounded to nearest, ties to even."""
    bits = int(np.array(value, np.float32).view(np.uint32))
    rounded = bits if np.isnan(value) else bits + 0x7FFF + (bits >> 16 & 1)
    return np.array(rounded >> 16, np.uint16)


def _to_array(type_: Type, demand: str, value: Any) -> NDArray[Any] | DeviceArray:
    """Whatever has memory of its own becomes a view of that, so that an update reaches it."""
    if isinstance(value, np.ndarray | DeviceArray):
        return value
    try:
        if hasattr(value, "__dlpack__"):
            return np.from_dlpack(value)
        if not isinstance(value, np.generic):
            return np.asarray(memoryview(value))
    except (BufferError, RuntimeError) as error:
        raise TypeError(f"{demand}, but its memory can't be reached: {error}") from error
    except TypeError:
        pass
    kind = type(value).__name__
    if type_.is_written:
        raise TypeError(f"{demand}, and is updated in place, which a {kind} can't be")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{demand}, but is no array: {error}") from error
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{demand}, but is of type {kind}")
    if hasattr(value, "__array__") or type_.scalar == "bf16":
        return array
    # Python's own numbers have no width, so they take the parameter's.
    narrowed = array.astype(type_.dtype) if _is_of_kind(array, type_.dtype) else array
    if narrowed.dtype.kind in "iu" and not np.array_equal(narrowed, array):
        raise ValueError(f"{demand}, which can't hold all of its numbers")
    return narrowed


def _is_of_kind(array: NDArray[Any], dtype: np.dtype[Any]) -> bool:
    are_integers = array.dtype.kind in "iu" and dtype.kind in "iu"
    return array.size == 0 or are_integers or np.can_cast(array.dtype, dtype, "same_kind")


def find_repeats(arguments: Sequence[Given]) -> dict[int, int]:
    """For each argument that is the same host array as an earlier one, that one's number.

    Each array is copied by itself, so an update would not show in one that only overlaps it.
    """
    arrays = {
        number: given.array
        for number, given in enumerate(arguments)
        if given.type.is_memref and isinstance(given.array, np.ndarray)
    }
    repeats: dict[int, int] = {}
    for later, one in arrays.items():
        for earlier, other in arrays.items():
            is_written = arguments[later].type.is_written or arguments[earlier].type.is_written
            if earlier >= later or not np.may_share_memory(one, other):
                continue
            if _place(one) == _place(other):
                repeats.setdefault(later, earlier)
            elif is_written and np.shares_memory(one, other):
                title = arguments[later].title
                raise ValueError(f"{title} overlaps argument {earlier}, and one of them is updated")
    return repeats


def _place(array: NDArray[Any]) -> tuple[object, ...]:
    layout = array.size if array.flags.c_contiguous else (array.shape, array.strides)
    return array.ctypes.data, array.dtype, layout


def from_bits(type_: Type, bits: int) -> Any:
    """A scalar result, as Python's own kind of number."""
    if type_.scalar == "bf16":
        return np.array(bits << 16, np.uint32).view(np.float32).item()
    dtype = type_.dtype
    return np.frombuffer(bits.to_bytes(8, "little"), dtype, 1)[0].item()
