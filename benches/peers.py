"""A card's ceilings, through PyTorch: a copy on the device, and cuBLAS. `scripts/hardware-check`
runs it.
"""

import statistics
from collections.abc import Callable

import torch

SIZE = 4096


def seconds(work: Callable[[], object]) -> float:
    """The median of 21 runs, after 4 that warm the card up."""
    times: list[float] = []
    for _ in range(25):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 1e3)
    return statistics.median(times[4:])


def copy(mebibytes: int) -> None:
    source, target = (torch.rand(mebibytes << 18, device="cuda") for _ in range(2))
    rate = 2 * source.nbytes / seconds(lambda: target.copy_(source))
    print(f"| Copy of {mebibytes} MiB on the device | {rate / 1e9:.0f} GB/s |")


def product(name: str, dtype: torch.dtype) -> None:
    a, b = (torch.randn(SIZE, SIZE, device="cuda", dtype=dtype) for _ in range(2))
    rate = 2 * SIZE**3 / seconds(lambda: a @ b)
    print(f"| cuBLAS at {SIZE}, {name} | {rate / 1e9:.0f} GFLOP/s |")


if __name__ == "__main__":
    torch.set_float32_matmul_precision("highest")
    copy(128)
    copy(1024)
    product("`f32`, without tensor cores", torch.float32)
    product("`f16`, with them", torch.float16)
