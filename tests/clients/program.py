"""The built program, as the judge of every client."""

import contextlib
import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("SAGITTA_BUILD", ROOT / "build/release"))
PROGRAM = BUILD / "sagitta"
TIMEOUT = 120  # seconds


def run(*words: object) -> str:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def simulate(folder: Path, *options: object) -> list[Path]:
    run(PROGRAM, "simulate", "--out", folder, *options)
    return sorted(folder.glob("*-hits.csv"))


def find(files: list[Path], out: Path, **settings: object) -> list[Path]:
    """Returns what the names of each event's result files start with."""
    if settings.pop("check", True) is False:
        settings["no_check"] = True
    options = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in settings.items()
    ]
    run(PROGRAM, "find", *files, "--device", "cpu", "--out", out, *options)
    return [out / file.name.removesuffix("-hits.csv") for file in files]


def free_endpoint() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@contextlib.contextmanager
def private_endpoint() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        yield f"ipc://{folder}/service"


@contextlib.contextmanager
def serving(endpoint: str, *options: object) -> Iterator[subprocess.Popen[str]]:
    words = [str(word) for word in (PROGRAM, "serve", "--device", "cpu", "--listen", endpoint, *options)]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as service:
        try:
            assert service.stderr is not None
            assert any("listening on" in line for line in service.stderr)
            yield service
        finally:
            service.kill()
