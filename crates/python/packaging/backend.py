"""Builds the wheel with maturin, after putting the command and its Fortran runtime in it.

A wheel's `scripts` are installed beside Python, and its `data` under the same prefix. So the
command finds its runtime in `../lib`, as it does after `scripts/install`.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

#: What `pyproject.toml` names as maturin's `data`.
DATA = Path("target/wheel")


def prepare_metadata_for_build_wheel(*arguments: Any, **options: Any) -> str:
    DATA.mkdir(parents=True, exist_ok=True)
    return str(maturin.prepare_metadata_for_build_wheel(*arguments, **options))


def build_wheel(*arguments: Any, **options: Any) -> str:
    stage_command()
    return str(maturin.build_wheel(*arguments, **options))


def build_editable(*arguments: Any, **options: Any) -> str:
    stage_command()
    return str(maturin.build_editable(*arguments, **options))


def stage_command() -> None:
    # maturin can't tell that this backend calls it.
    os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
    if shutil.which("cargo") is None:
        raise SystemExit("error: building Gangplank from source needs Rust 1.95; see rustup.rs")
    # With the module among them, the features are those that maturin asks for, and nothing is built
    # twice. `gangplank fc` exists only on Unix.
    packages = ["gangplank", "gangplank-python"]
    if os.name == "posix":
        packages.append("gangplank-fortran-runtime")
    command = ["cargo", "build", "--profile=wheel", "--locked"]
    command += ["--message-format=json-render-diagnostics"]
    command += [f"--package={package}" for package in packages]
    messages = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    shutil.rmtree(DATA, ignore_errors=True)
    for message in map(json.loads, messages.splitlines()):
        if message.get("executable"):
            stage(message["executable"], "scripts")
        for file in message.get("filenames", []):
            if Path(file).name == "libgangplank_fortran_runtime.a":
                stage(file, "data/lib")


def stage(file: str, folder: str) -> None:
    (DATA / folder).mkdir(parents=True, exist_ok=True)
    shutil.copy(file, DATA / folder)
