import os
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

VERSION: str

_Types: TypeAlias = tuple[list[dict[str, Any]], list[dict[str, Any]]]
_Code: TypeAlias = Source | tuple[bytes, str | None, bool]
_Array: TypeAlias = tuple[str, int, tuple[int, ...], bytes]

class Source:
    def __init__(
        self,
        name: str,
        text: str,
        weights: Sequence[str | os.PathLike[str]],
        fast_math: bool,
        demote_f64: bool,
        unchecked: bool,
    ) -> None: ...
    def compile(
        self, targets: Sequence[str], device: Device | None, strip: bool
    ) -> tuple[bytes, list[str]]: ...

class Device:
    def __init__(self, name: str | None) -> None: ...
    @property
    def name(self) -> str: ...
    def wait(self) -> None: ...
    def load(self, bundle: bytes, target: str | None, untrusted: bool) -> Program: ...
    def buffer(self, scalar: str, count: int, contents: NDArray[np.uint8] | None) -> Buffer: ...

class Buffer:
    def read_into(self, target: NDArray[np.uint8]) -> None: ...

class Program:
    def functions(self) -> list[tuple[str, str]]: ...
    def function_types(self, function: str) -> _Types: ...
    def offload_types(self, offload: str) -> _Types: ...
    def call(self, function: str, passed: Sequence[tuple[object, ...]]) -> list[Any]: ...
    def launch(self, offload: str, passed: Sequence[tuple[object, ...]]) -> list[int]: ...

def compile_shader(
    name: str,
    code: bytes,
    constants: Sequence[tuple[str, str]],
    targets: Sequence[str],
) -> tuple[bytes, list[str]]: ...
def check(
    program: _Code, device: str | None, function: str, arguments: Sequence[_Array]
) -> list[dict[str, Any]]: ...
def profile(
    program: _Code, device: str | None, function: str, arguments: Sequence[_Array]
) -> str: ...
