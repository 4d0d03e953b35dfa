"""Programs: compiling and loading them, and calling their functions."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native, _reports
from ._device import Device, DeviceArray, as_bytes, resolve, scalar_of
from ._errors import BundleError, CompileError
from ._reports import Finding, Profile
from ._values import Given, Type, check_arguments, find_repeats, from_bits

FileName: TypeAlias = str | os.PathLike[str]


class Program:
    """A program on a device, from `compile` or `load`. Its globals last from one call to the next.

    Threads may share it, and their calls take turns.
    """

    def __init__(
        self,
        device: Device,
        bundle: bytes,
        *,
        build: str | None = None,
        untrusted: bool = False,
        source: _native.Source | None = None,
        targets: Sequence[str] = (),
    ) -> None:
        self.device = device
        self._native = device._native.load(bundle, build, untrusted)
        self._bundle = bundle
        self._choice = (build, untrusted)
        self._source = source
        self._targets = targets
        self._types: dict[tuple[str, bool], tuple[list[Type], list[Type]]] = {}

    @property
    def functions(self) -> dict[str, str]:
        """The signature of each function that can be called, by its name."""
        return dict(self._native.functions())

    def call(self, function: str, /, *arguments: object, on_device: bool | None = None) -> Any:
        """Runs a function, and gives None, its result, or a tuple of its results.

        A memref that the function writes is updated in place. Arrays come back as numpy's, unless
        `on_device` is true, which by default it is if some argument is a DeviceArray.
        """
        parameters, result_types = self._types_of(function, is_offload=False)
        given = self._check(function, parameters, arguments)
        if on_device is None:
            on_device = any(isinstance(argument, DeviceArray) for argument in arguments)
        repeats = find_repeats(given)
        written = {repeats.get(at, at) for at, it in enumerate(given) if it.type.is_written}
        passed: list[tuple[object, ...]] = []
        copies: list[tuple[NDArray[Any], NDArray[Any]]] = []
        for number, argument in enumerate(given):
            array = argument.array
            if number in repeats:
                passed.append((repeats[number], argument.sizes))
            elif argument.type.is_scalar or isinstance(array, DeviceArray):
                passed.append(_pass(argument))
            else:
                flat = array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
                scalar = scalar_of(array.dtype)
                passed.append((as_bytes(flat), argument.sizes, scalar, number in written))
                if number in written and flat is not array:
                    copies.append((array, flat))
        results = self._native.call(function, passed)
        for array, flat in copies:
            array[...] = flat
        pairs = zip(result_types, results, strict=True)
        return _pack([self._to_value(type_, result, on_device) for type_, result in pairs])

    def launch(self, offload: str, /, *arguments: object) -> Any:
        """Launches one offload or shader that `gangplank inspect` lists, and gives its results.

        An array on the host is uploaded for the launch, and updated if the kernels write it.
        """
        parameters, result_types = self._types_of(offload, is_offload=True)
        given = self._check(offload, parameters, arguments)
        repeats = find_repeats(given)
        updates = []
        for number, argument in enumerate(given):
            host = argument.array
            if argument.type.is_memref and not isinstance(host, DeviceArray):
                is_repeat = number in repeats
                argument.array = given[repeats[number]].array if is_repeat else self.array(host)
                if argument.type.is_written:
                    updates.append((host, argument.array))
        results = self._native.launch(offload, [_pass(argument) for argument in given])
        for host, updated in updates:
            host[...] = np.asarray(updated).reshape(host.shape)
        return _pack([from_bits(*pair) for pair in zip(result_types, results, strict=True)])

    def array(self, values: Any, dtype: Any = None) -> DeviceArray:
        """Copies `values` to the program's device."""
        return self.device.array(values, dtype)

    def save(
        self, path: FileName, *, target: str | Sequence[str] | None = None, strip: bool = False
    ) -> None:
        """Writes a bundle, for `load`, `gangplank run`, and the Rust and C libraries.

        It has the targets that are given here, or else those given to `compile`, or else every
        preset. A program that was loaded is written as it was.
        """
        if self._source is not None:
            targets = self._targets if target is None else _listed(target)
            bundle = _compile(self._source, targets, None, strip)
        elif target is None and not strip:
            bundle = self._bundle
        else:
            raise ValueError("a program that was loaded can't be compiled again")
        Path(path).write_bytes(bundle)

    def check(self, function: str, /, *arguments: object) -> list[Finding]:
        """Looks for races, bad accesses and reads of unwritten data, as `run --check` does.

        The program runs afresh on copies of the arguments: on the CPU, and then on the device with
        each launch compared. An empty list means that nothing was found.
        """
        return _reports.findings(self._examine(_native.check, function, arguments))

    def profile(self, function: str, /, *arguments: object) -> Profile:
        """Runs the program afresh on copies of the arguments, and measures time and bytes."""
        return _reports.profile(self._examine(_native.profile, function, arguments))

    def _examine(self, run: Callable[..., Any], function: str, values: Sequence[object]) -> Any:
        given = self._check(function, self._types_of(function, is_offload=False)[0], values)
        arrays = [_reports.describe(argument) for argument in given]
        program = self._source or (self._bundle, *self._choice)
        return run(program, self.device._wanted, function, arrays)

    def _types_of(self, name: str, *, is_offload: bool) -> tuple[list[Type], list[Type]]:
        if (name, is_offload) not in self._types:
            ask = self._native.offload_types if is_offload else self._native.function_types
            parameters, results = ([Type(**it) for it in types] for types in ask(name))
            self._types[name, is_offload] = parameters, results
        return self._types[name, is_offload]

    def _check(self, name: str, types: Sequence[Type], values: Sequence[object]) -> list[Given]:
        given = check_arguments(name, types, values)
        for argument in given:
            if isinstance(argument.array, DeviceArray) and argument.array.device is not self.device:
                raise ValueError(f"{argument.title} is on another device than the program")
        return given

    def _to_value(self, type_: Type, result: Any, on_device: bool) -> Any:
        if type_.is_scalar:
            return from_bits(type_, result)
        buffer, sizes = result
        array = DeviceArray(self.device, buffer, (*sizes, *type_.vector), type_.dtype)
        if type_.is_memref:
            return array if on_device else np.asarray(array)
        return np.asarray(array) if type_.vector else np.asarray(array).item()

    def __repr__(self) -> str:
        return f"<gangplank.Program of {', '.join(self.functions)} on {self.device.name}>"


def _pass(argument: Given) -> tuple[object, ...]:
    """For a scalar, or an array on the device."""
    if isinstance(argument.array, DeviceArray):
        return argument.array._buffer, argument.sizes
    return argument.type.scalar, argument.bits


def _pack(results: list[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results) or None


def _listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | os.PathLike) else list(items)


def _compile(
    source: _native.Source, targets: Sequence[str], device: Device | None, strip: bool
) -> bytes:
    bundle, notes = source.compile(targets, device._native if device else None, strip)
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return bundle


def compile(
    source: str | os.PathLike[str],
    *,
    device: Device | str | int | None = None,
    target: str | Sequence[str] | None = None,
    weights: FileName | Sequence[FileName] | None = None,
    fast_math: bool = False,
    demote_f64: bool = False,
    unchecked: bool = False,
) -> Program:
    """Compiles MLIR: the text itself, or a `pathlib.Path` to a file of it.

    Without a `target`, it is compiled for the device alone, which is quickest. The other options
    are those of `gangplank compile`.
    """
    if isinstance(source, str):
        name, text = "<text>", source
        if "\n" not in text and text.endswith(".mlir"):
            raise CompileError(f"{text!r} is a file's name and not MLIR; give it as a pathlib.Path")
    else:
        name, text = os.fspath(source), Path(source).read_text(encoding="utf-8")
    if isinstance(weights, Mapping):
        raise TypeError("`weights` takes files, so save the arrays with `numpy.savez` first")
    files = [] if weights is None else _listed(weights)
    native = _native.Source(name, text, files, fast_math, demote_f64, unchecked)
    opened = resolve(device)
    targets = [] if target is None else _listed(target)
    bundle = _compile(native, targets, None if targets else opened, strip=True)
    return Program(opened, bundle, source=native, targets=targets)


def compile_shader(
    path: FileName,
    *,
    constants: Mapping[str, float] | None = None,
    device: Device | str | int | None = None,
    target: str | Sequence[str] = (),
) -> Program:
    """Compiles a file of SPIR-V or WGSL, for every preset unless `target` names some.

    Each entry point is an offload, for `Program.launch`.
    """
    values = [(name, str(value).lower()) for name, value in (constants or {}).items()]
    code = Path(path).read_bytes()
    bundle, notes = _native.compile_shader(os.fspath(path), code, values, _listed(target))
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return Program(resolve(device), bundle)


def load(
    bundle: FileName | bytes,
    *,
    device: Device | str | int | None = None,
    target: str | None = None,
    untrusted: bool = False,
) -> Program:
    """Loads a bundle from a file, or from its bytes. `target` picks one of its targets by name.

    Trust a bundle as you would a shared library, or else load it as `untrusted`.
    """
    is_bytes = isinstance(bundle, bytes | bytearray | memoryview)
    contents = bytes(bundle) if is_bytes else Path(bundle).read_bytes()  # type: ignore[arg-type]
    if not is_bytes and Path(bundle).suffix == ".mlir":  # type: ignore[arg-type]
        raise BundleError(f"{bundle!r} is a source and no bundle, so give it to `compile`")
    return Program(resolve(device), contents, build=target, untrusted=untrusted)
