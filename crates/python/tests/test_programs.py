"""Compiling, saving and examining programs, and the manual's examples."""

import os
import re
import runpy
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import gangplank

SPIN = """func.func @spin(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %c0) -> index {
    %next = arith.addi %s, %c1 : index
    scf.yield %next : index
  }
  vector.print %sum : index
  return %sum : index
}"""

SHIFT = """func.func @shift(%x: memref<9xf32>) {
  affine.parallel (%i) = (0) to (8) {
    %v = affine.load %x[%i + 1] : memref<9xf32>
    affine.store %v, %x[%i] : memref<9xf32>
  }
  return
}"""


def test_a_compile_error_shows_its_line():
    with pytest.raises(gangplank.CompileError, match="return %x : f32") as caught:
        gangplank.compile("func.func @f() {\n  return %x : f32\n}")
    assert (caught.value.line, caught.value.column) == (2, 10)
    with pytest.raises(gangplank.CompileError, match="did you mean 'metal'"):
        gangplank.compile(SPIN, target="metl")
    with pytest.raises(gangplank.DeviceError, match="abacus"):
        gangplank.compile(SPIN, device="abacus")
    with pytest.raises(gangplank.BundleError, match="damaged"):
        gangplank.load(b"PK\x03\x04")


def test_the_tutorials_solver_is_saved_and_loaded(root, tmp_path, monkeypatch, capsys):
    solver = root / "examples/solver"
    monkeypatch.chdir(tmp_path)
    gangplank.compile(solver / "src/solver.mlir").save("solver.gpk", target="desktop", strip=True)
    names = runpy.run_path(str(solver / "solve.py"))

    plate, sweeps, change = np.zeros((15, 15), np.float32), 0, 1.0
    plate[0] = 100
    while sweeps % 2 or change > 0.01:
        new = ((plate[:-2, 1:-1] + plate[2:, 1:-1]) + (plate[1:-1, :-2] + plate[1:-1, 2:])) / 4
        change = np.abs(new - plate[1:-1, 1:-1]).max()
        plate[1:-1, 1:-1] = new
        sweeps += 1
    np.testing.assert_array_equal(names["plate"], plate)
    assert capsys.readouterr().out == (solver / "solver.expected").read_text()
    assert names["sweeps"] == sweeps


def test_the_readme_works_as_typed(root, capsys):
    example = re.search(r"```python\n(.*?)```", (root / "README.md").read_text(), re.S)[1]
    exec(example, {})
    assert capsys.readouterr().out.strip() == example.rsplit("# ", 1)[1].strip()


def test_printing_goes_to_pythons_own_output(capsys):
    assert gangplank.compile(SPIN).call("spin", 3) == 3
    assert capsys.readouterr().out == "3\n"


def test_ctrl_c_ends_a_call_while_other_threads_run():
    program = gangplank.compile(SPIN)
    # A job in the background starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread needs the GIL to send the signal.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        program.call("spin", 1 << 62)
    assert program.call("spin", 2) == 2


def test_a_device_that_has_failed_is_opened_again():
    text = """func.func @all(%x: memref<4xi1>) {
      affine.parallel (%i) = (0) to (4) {
        %holds = affine.load %x[%i] : memref<4xi1>
        cf.assert %holds, "one is false"
      }
      return
    }"""
    program = gangplank.compile(text, device="llvmpipe")
    with pytest.raises(gangplank.ProgramError, match="one is false"):
        program.call("all", np.zeros(4, bool))
        program.device.wait()
    with pytest.raises(gangplank.ProgramError, match="in an earlier call"):
        program.call("all", np.ones(4, bool))
    again = gangplank.compile(text, device="llvmpipe")
    again.call("all", np.ones(4, bool))
    again.device.wait()


def test_the_checker_and_the_profile(program):
    x = np.arange(9, dtype=np.float32)
    findings = gangplank.compile(SHIFT).check("shift", x)
    assert findings[0].severity == "error" and findings[0].line in (3, 4)
    assert "data race" in findings[0].message and "affine." in str(findings[0])
    assert list(x) == list(range(9))

    ones = np.ones(1024, np.int32)
    assert program.check("double", 2, ones) == []
    profile = program.profile("double", 5, ones)
    assert (profile.launches, profile.bytes_uploaded, profile.bytes_downloaded) == (5, 4096, 4096)
    assert profile.kernels[0]["name"] in str(profile)


def test_compiling_in_a_loop_leaves_nothing_behind():
    def footprint():
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE")

    def compile_many(count):
        for number in range(count):
            # A megabyte of constants, which differ each time.
            digits = f"{number:08x}" * (1 << 18)
            text = f"""memref.global constant @w : memref<262144xi32> = dense<"0x01{digits[2:]}">
              func.func @f() -> i32 {{
                %w = memref.get_global @w : memref<262144xi32>
                %v = affine.load %w[1] : memref<262144xi32>
                return %v : i32
              }}"""
            assert gangplank.compile(text).call("f") == number << 24

    compile_many(8)
    before, threads = footprint(), len(os.listdir("/proc/self/task"))
    compile_many(24)
    time.sleep(0.2)
    assert footprint() - before < 16 << 20
    assert len(os.listdir("/proc/self/task")) <= threads


def test_a_shader_is_compiled_and_launched(root):
    shader = root / "examples/kernels/scale.wgsl"
    program = gangplank.compile_shader(shader, constants={"block": 2}, target="desktop")
    values = np.arange(5, dtype=np.float32)
    program.launch("scale", 2, 1, 1, values, [10])
    assert list(values) == [0, 10, 20, 30, 4]


def test_an_array_that_is_too_short_fails_only_its_call(root):
    program = gangplank.compile(root / "examples/rust/src/kernels.mlir")
    kept = program.array([1, 2, 3], np.float32)
    with pytest.raises(gangplank.ProgramError, match="the index is 2"):
        program.call("saxpy", 1, np.ones(2, np.float32), kept)
    assert program.call("sum", kept) == 6


def test_a_forked_child_is_refused_and_can_end():
    script = f"""
import os, signal, sys, gangplank
program = gangplank.compile({SPIN!r})
kept = program.array([1.0])
if os.fork() == 0:
    signal.alarm(60)
    try:
        program.call("spin", 1)
    except gangplank.DeviceError as error:
        print(error)
    sys.exit(7)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.returncode == 7 and "spawn" in ended.stdout
