"""Weights from the files that numpy and others write."""

import json
import struct

import numpy as np
import pytest

import gangplank

LAYER = """memref.global "private" constant @bias : memref<2x40xf32>
memref.global "private" constant @other : memref<40xi8> = dense_resource<layer.scale>
func.func @f() -> (memref<2x40xf32>, memref<40xi8>) {
  %bias = memref.get_global @bias : memref<2x40xf32>
  %scale = memref.get_global @other : memref<40xi8>
  return %bias, %scale : memref<2x40xf32>, memref<40xi8>
}"""
BIAS = np.arange(80, dtype=np.float32).reshape(2, 40)
SCALE = np.arange(-20, 20, dtype=np.int8)


def save_safetensors(path):
    header = {
        "__metadata__": {"format": "pt"},
        "bias": {"dtype": "F32", "shape": [2, 40], "data_offsets": [0, 320]},
        "layer.scale": {"dtype": "I8", "shape": [40], "data_offsets": [320, 360]},
    }
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + BIAS.tobytes() + SCALE.tobytes())


def test_each_kind_of_file_fills_globals_and_resources(tmp_path):
    arrays = {"bias": np.asfortranarray(BIAS), "layer.scale": SCALE}
    np.savez(tmp_path / "plain.npz", unused=["text"], **arrays)
    np.savez_compressed(tmp_path / "packed.npz", **arrays)
    save_safetensors(tmp_path / "model.safetensors")
    for name, array in arrays.items():
        np.save(tmp_path / f"{name}.npy", array)
    choices = [["plain.npz"], ["packed.npz"], ["model.safetensors"], [f"{n}.npy" for n in arrays]]
    for files in choices:
        program = gangplank.compile(LAYER, weights=[tmp_path / file for file in files])
        bias, scale = program.call("f")
        assert np.array_equal(bias, BIAS) and np.array_equal(scale, SCALE)

    # The program has them now, and a whole bundle holds them once.
    for file in tmp_path.iterdir():
        file.unlink()
    program.save(tmp_path / "layer.gpk")
    saved = (tmp_path / "layer.gpk").read_bytes()
    assert saved.count(BIAS.tobytes()) == 1 and BIAS.tobytes().hex().upper().encode() not in saved
    loaded = gangplank.load(saved)
    assert np.array_equal(loaded.call("f")[0], BIAS)
    assert program.check("f") == loaded.check("f") == []


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"bias": BIAS.T}, r"`bias` in .*w.npz is float32 of shape \(40, 2\)"),
        ({"bias": BIAS.astype(np.float64)}, "`bias` in .* is float64"),
        ({"bias": BIAS}, "layer.scale"),
        ({"layer.scale": SCALE}, "@bias is declared, but defined nowhere"),
        ({"bais": BIAS}, "the file has `bais`, and the program has `bias`"),
    ],
)
def test_a_weight_that_is_wrong_or_missing_is_named(tmp_path, arrays, cause):
    np.savez(tmp_path / "w.npz", **arrays)
    with pytest.raises(gangplank.CompileError, match=cause):
        gangplank.compile(LAYER, weights=tmp_path / "w.npz")


def test_a_damaged_file_is_refused(tmp_path):
    path = tmp_path / "w.npz"
    np.savez(path, bias=BIAS)
    whole = path.read_bytes()
    for damaged in [whole[:-30], whole.replace(BIAS[0, 9].tobytes(), b"oops"), b"", b"text" * 9]:
        path.write_bytes(damaged)
        with pytest.raises(gangplank.CompileError, match="can't read the weights in"):
            gangplank.compile(LAYER, weights=path)
