from pathlib import Path

import pytest

import gangplank

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def program():
    return gangplank.load(ROOT / "runtime/tests/version2.gpk")
