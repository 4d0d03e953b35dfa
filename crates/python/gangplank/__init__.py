"""Compiles MLIR for any GPU, and calls its functions on numpy arrays.

program = gangplank.compile(text)  # or gangplank.load("app.gpk")
y = program.call("forward", x)
"""

from ._device import Device, DeviceArray
from ._errors import BundleError, CompileError, DeviceError, Error, ProgramError
from ._native import VERSION
from ._program import Program, compile, compile_shader, load
from ._reports import Finding, Profile

__version__ = VERSION

__all__ = [
    "BundleError",
    "CompileError",
    "Device",
    "DeviceArray",
    "DeviceError",
    "Error",
    "Finding",
    "Profile",
    "Program",
    "ProgramError",
    "compile",
    "compile_shader",
    "load",
]
