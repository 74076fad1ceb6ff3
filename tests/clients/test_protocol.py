"""The protocol's example needs only proto/ and ZeroMQ."""

import subprocess
import sys

import numpy as np
import pandas as pd
import program
import pytest

EXAMPLE = program.ROOT / "examples/protocol/client.py"


@pytest.fixture
def client(service, tmp_path):
    program.run("protoc", "-I", program.ROOT / "proto", f"--python_out={tmp_path}", "sagitta.proto")

    def run(*words):
        return subprocess.run(
            [sys.executable, EXAMPLE, service, *words],
            env={"PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
            timeout=program.TIMEOUT,
        )

    return run


def test_it_gets_the_programs_tracks(client, files, expected):
    done = client("toy", *files)
    assert done.returncode == 0, done.stderr
    for line, event in zip(done.stdout.splitlines(), expected, strict=True):
        tracks = pd.read_csv(f"{event}-tracks.csv", dtype=np.float32)
        np.testing.assert_array_equal(np.array(line.split(), np.float32), tracks.q_over_pt)


def test_it_shows_an_events_error_and_a_refusal(client, files):
    assert "lie on no layer" in client("trackml", files[0]).stdout
    refused = client("trakml", files[0])
    assert refused.returncode == 1
    assert "there is no detector 'trakml'" in refused.stderr


def test_it_has_thirty_lines_of_code_at_most():
    assert len([line for line in EXAMPLE.read_text().splitlines() if line]) <= 30
