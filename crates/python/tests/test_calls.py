"""Arguments and results."""

import array
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gangplank


def ints(*values):
    return np.array(values, np.int32)


class Exporter:
    """Has DLPack and nothing else, as another library's array may."""

    def __init__(self, values):
        self.__dlpack__ = values.__dlpack__
        self.__dlpack_device__ = values.__dlpack_device__


def test_numpy_in_and_out(program):
    x = ints(1, 2, 3)
    assert program.call("double", 2, x) is None
    assert_array_equal(x, [4, 8, 12])
    matrix = program.call("repeat", x, np.int64(2))
    assert type(matrix) is np.ndarray and matrix.dtype == np.int32
    assert_array_equal(matrix, [x, x])
    assert program.call("weigh", [1, -1]) == -1
    assert program.call("repeat", [], 4).shape == (4, 0)
    root, vector, size = program.call("mix", -9 + 0j, [1, 2], True)
    assert (root, list(vector), size) == (3j, [-1, -2], 9)
    assert program.functions["weigh"] == "(memref<?xi32>) -> i32"


def test_any_layout_is_updated_in_place(program):
    base = np.arange(8, dtype=np.int32)
    program.call("double", 1, base[::-2])
    assert_array_equal(base, [0, 2, 2, 6, 4, 10, 6, 14])
    for other in [ints(1, 2).astype(">i4"), ints(1, 2).astype(np.uint32), array.array("i", [1, 2])]:
        program.call("double", 1, other)
        assert list(other) == [2, 4]
    exported = ints(1, 2)
    program.call("double", 1, Exporter(exported))
    assert_array_equal(exported, [2, 4])
    by_columns = np.asfortranarray(np.arange(6, dtype=np.int32).reshape(2, 3))
    assert_array_equal(program.call("alias", by_columns)[2], by_columns.T)


def test_arrays_that_share_memory(program):
    x = ints(1, 2, 3, 4)
    program.call("add", x, x)
    program.call("add", x[::2], x[1::2])
    assert_array_equal(x, [2, 6, 6, 14])
    with pytest.raises(ValueError, match="argument 1 of `add` overlaps argument 0"):
        program.call("add", x[:3], x[1:])


def test_device_arrays_stay_on_the_device(program):
    x = program.array([1, 2, 3], np.int32)
    program.call("double", 3, x)
    matrix = program.call("repeat", x, 2)
    assert isinstance(matrix, gangplank.DeviceArray) and matrix.shape == (2, 3)
    assert_array_equal(np.asarray(program.call("alias", matrix)[2]), [[8, 8], [16, 16], [24, 24]])
    assert type(program.call("repeat", x, 1, on_device=False)) is np.ndarray
    assert_array_equal(np.asarray(program.device.zeros((2, 1), np.complex64)), [[0], [0]])
    with pytest.raises(ValueError, match="argument 0 of `weigh` is on another device"):
        program.call("weigh", gangplank.Device().array(ints(1)))


def test_an_offload_is_launched(program):
    x, y = ints(1, 2), program.array(ints(10, 20))
    program.launch("add", y, x)
    assert_array_equal(x, [11, 22])
    with pytest.raises(ValueError, match="`call` it"):
        program.launch("double", x)


@pytest.mark.parametrize(
    ("arguments", "exception", "cause"),
    [
        (("wiegh",), ValueError, "its functions are"),
        (("weigh",), TypeError, r"takes \(memref<\?xi32>\), but was given 0"),
        (("weigh", np.ones(2)), TypeError, r"argument 0 of `weigh` .* float64.*astype\('int32'\)"),
        (("weigh", [0.5]), TypeError, "argument 0 of `weigh` .* float64"),
        (("weigh", [1 << 40]), ValueError, "argument 0 of `weigh` .* can't hold"),
        (("weigh", "text"), TypeError, "argument 0 of `weigh` .* of type str"),
        (("weigh", None), TypeError, "argument 0 of `weigh` .* of type NoneType"),
        (("alias", ints(1, 2)), ValueError, r"argument 0 of `alias` .* shape \(2,\)"),
        (("double", 1.5, ints(1)), TypeError, "argument 0 of `double` must be index"),
        (("double", 1 << 64, ints(1)), ValueError, "argument 0 of `double` .* can't hold"),
        (("double", 1, [1]), TypeError, "argument 1 of `double` .* updated in place"),
        (("double", 1, np.broadcast_to(ints(1), 2)), ValueError, "argument 1 .* read-only"),
        (("swap", ints(1), 3), gangplank.ProgramError, r"version2.mlir:\d+:.* out of bounds"),
    ],
)
def test_a_mistake_is_named(program, arguments, exception, cause):
    with pytest.raises(exception, match=cause):
        program.call(*arguments)


def test_narrow_and_unsigned_scalars():
    program = gangplank.compile("""
        func.func @f(%a: f16, %b: bf16, %c: ui8, %d: i8) -> (f16, bf16, ui8, i8) {
          return %a, %b, %c, %d : f16, bf16, ui8, i8
        }""")
    assert program.call("f", 0.1, 1.01, 255, -3) == (float(np.float16(0.1)), 1.0078125, 255, -3)
    with pytest.raises(ValueError, match="argument 2"):
        program.call("f", 0, 0, -1, 0)


def test_threads_share_a_program(program):
    def work(seed):
        x = program.array(ints(seed, 1))
        program.call("double", 2, x)
        return program.call("weigh", x)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(12))) == [8 * seed + 12 for seed in range(12)]


POSITIVE = """func.func @positive(%x: tensor<?xf32>) -> tensor<?xi1> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %zeros = tensor.splat %zero[%n] : tensor<?xf32>
  %mask = arith.cmpf ogt, %x, %zeros : tensor<?xf32>
  return %mask : tensor<?xi1>
}"""


def test_bools_are_whole_bytes_in_memory_that_was_used_before():
    program = gangplank.compile(POSITIVE)
    for count in 1000, 4000, 250, 1000:
        x = np.linspace(-2, 1, count, dtype=np.float32)
        assert program.call("positive", x).tobytes() == (x > 0).tobytes()
