"""Devices, and arrays that stay on them."""

from __future__ import annotations

import math
import os
import sys
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._errors import DeviceError, Error


class Device:
    """A GPU, or a software driver.

    `name` is "auto", "vulkan", "metal", "dx12", "gl", an index from `gangplank devices`, or part of
    a name. Without one, it is the variable GANGPLANK_DEVICE, or else "auto".
    """

    def __init__(self, name: str | int | None = None) -> None:
        if str(os.environ.get("GANGPLANK_DEVICE") if name is None else name).lower() == "cpu":
            raise DeviceError("the CPU reference is no device here; `Program.check` runs it")
        _silence_device_selection_layer()
        self._wanted = None if name is None else str(name)
        self._native = _native.Device(self._wanted)

    @property
    def name(self) -> str:
        """The adapter, its backend and its driver."""
        return self._native.name

    def array(self, values: ArrayLike, dtype: DTypeLike | None = None) -> DeviceArray:
        """Copies `values` to the device."""
        array = np.asarray(values, dtype)
        array = array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
        return self._allocate(array.shape, array.dtype, as_bytes(array))

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> DeviceArray:
        """An array of zeros."""
        sizes = np.broadcast_shapes(shape)
        return self._allocate(sizes, np.dtype(dtype).newbyteorder("="), None)

    def wait(self) -> None:
        """Waits for all that was launched, and raises for the first kernel that failed."""
        self._native.wait()

    def _allocate(
        self, shape: tuple[int, ...], dtype: np.dtype[Any], contents: NDArray[np.uint8] | None
    ) -> DeviceArray:
        count = math.prod(shape) * (2 if dtype.kind == "c" else 1)
        buffer = self._native.buffer(scalar_of(dtype), count, contents)
        return DeviceArray(self, buffer, shape, dtype)

    def __repr__(self) -> str:
        return f"<gangplank.Device {self.name}>"


class DeviceArray:
    """A row-major array in a device's memory. `np.asarray` waits for it, and copies it out."""

    def __init__(
        self, device: Device, buffer: _native.Buffer, shape: tuple[int, ...], dtype: np.dtype[Any]
    ) -> None:
        self.device = device
        self._buffer = buffer
        self._shape = shape
        self._dtype = dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array of no dimensions has no length")
        return self._shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an array on a device can only be read by copying it")
        array = np.empty(self._shape, self._dtype)
        self._buffer.read_into(as_bytes(array))
        return array if dtype is None else array.astype(dtype, copy=False)

    def __repr__(self) -> str:
        return f"<gangplank.DeviceArray {self._dtype} of shape {self._shape}>"


def _silence_device_selection_layer() -> None:
    """Mesa's layer complains where there is no desktop session. This turns it off there."""
    steering = ("XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME", "NODEVICE_SELECT")
    if sys.platform == "linux" and not any(map(os.environ.get, steering)):
        os.environ["NODEVICE_SELECT"] = "1"


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """A view of a contiguous array."""
    return array.reshape(-1).view(np.uint8)


def scalar_of(dtype: np.dtype[Any]) -> str:
    """MLIR's name for the scalars that such elements are made of."""
    bits = 8 * dtype.itemsize
    if dtype.name == "bfloat16":
        return "bf16"
    if dtype.kind == "b":
        return "i1"
    if dtype.kind in "iu":
        return f"i{bits}"
    if dtype.kind == "f" and bits <= 64:
        return f"f{bits}"
    if dtype.kind == "c" and bits <= 128:
        return f"f{bits // 2}"
    raise TypeError(f"a device has no arrays of {dtype}")


_opened: dict[tuple[str | int | None, str | None], Device] = {}
_opening = threading.Lock()


def resolve(device: Device | str | int | None) -> Device:
    """A name gives the same device each time, so that programs can share arrays."""
    if isinstance(device, Device):
        return device
    key = (device, os.environ.get("GANGPLANK_DEVICE"))
    with _opening:
        if key not in _opened or _has_failed(_opened[key]):
            _opened[key] = Device(device)
        return _opened[key]


def _has_failed(device: Device) -> bool:
    try:
        device.wait()
    except Error:
        return True
    return False
