from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("program", "tables")

import program  # noqa: E402


@pytest.fixture(scope="session")
def files(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    """Small events with every kind of track and vertex."""
    options = [
        "--events",
        6,
        "--tracks",
        120,
        "--collisions",
        3,
        "--displaced-jets",
        2,
        "--min-pt",
        0.6,
        "--noise",
        0.1,
    ]
    return program.simulate(tmp_path_factory.mktemp("events"), *options)


@pytest.fixture(scope="session")
def expected(files: list[Path], tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    return program.find(files, tmp_path_factory.mktemp("expected"), detector="toy")


@pytest.fixture(scope="session")
def large_file(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Large enough to be split among threads."""
    return program.simulate(tmp_path_factory.mktemp("large"), "--events", 1, "--tracks", 6000)[0]


@pytest.fixture
def vacant_endpoint() -> Iterator[str]:
    with program.private_endpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def service() -> Iterator[str]:
    with program.private_endpoint() as endpoint, program.serving(endpoint):
        yield endpoint
