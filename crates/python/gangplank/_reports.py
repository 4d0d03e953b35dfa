"""What the checker and the profiler give."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._values import Given


@dataclass(frozen=True)
class Finding:
    """Something that `Program.check` found. It prints as the command shows it, with the source."""

    #: "error", "warning" or "note".
    severity: str
    message: str
    line: int | None
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Profile:
    """What `Program.profile` measured. It prints as a table."""

    launches: int
    bytes_uploaded: int
    bytes_downloaded: int
    #: The `name`, `launches` and `seconds` of each kernel, the slowest first. A device without
    #: timestamps has None for the seconds.
    kernels: list[dict[str, Any]]
    #: All that `gangplank run --stats` writes.
    stats: dict[str, Any]

    def __str__(self) -> str:
        width = max((len(kernel["name"]) for kernel in self.kernels), default=0)
        lines = [
            f"{self.launches} launches on {self.stats['device']}; "
            f"{self.bytes_uploaded} bytes uploaded, {self.bytes_downloaded} downloaded"
        ]
        for kernel in self.kernels:
            time = "-" if kernel["seconds"] is None else f"{1e3 * kernel['seconds']:.3f} ms"
            lines.append(f"{kernel['name']:<{width}}  {kernel['launches']:>6} launches  {time:>12}")
        return "\n".join(lines)


def describe(argument: Given) -> tuple[str, int, tuple[int, ...], bytes]:
    """An argument as the native part takes it here."""
    array = np.asarray(argument.array)
    kind = "V" if argument.type.scalar == "bf16" else array.dtype.kind
    contents = array.astype(array.dtype.newbyteorder("="), copy=False).tobytes()
    return kind, array.dtype.itemsize, array.shape, contents


def findings(found: list[dict[str, Any]]) -> list[Finding]:
    return [Finding(**fields) for fields in found]


def profile(text: str) -> Profile:
    stats = json.loads(text)
    kernels = sorted(stats["kernels"], key=lambda kernel: -(kernel["seconds"] or 0))
    return Profile(
        stats["launches"], stats["bytes_uploaded"], stats["bytes_downloaded"], kernels, stats
    )
