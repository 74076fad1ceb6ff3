"""The commands of the README and the tutorial work as they are written."""

import os
import re
import signal
import subprocess
import sys

import program
import pytest
from geometries import GEOMETRIES, RADII, import_words

# The first runs this test, and the others are tried by `deploy/run-tests.sh packages`.
RUN_ELSEWHERE = ("deploy/run-tests.sh", "pip install", "deploy/make-deb.sh")


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (program.ROOT / page).read_text(), re.DOTALL))


def run_script(script, folder):
    environment = os.environ | {"PATH": f"{program.BUILD}:{os.environ['PATH']}"}
    with subprocess.Popen(
        ["bash", "-euo", "pipefail", "-c", script + "\nwait"],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as shell:
        try:
            output, _ = shell.communicate(timeout=2 * program.TIMEOUT)
        except subprocess.TimeoutExpired:
            os.killpg(shell.pid, signal.SIGTERM)
            raise
    assert shell.returncode == 0, output
    return output


def efficiencies(output):
    return [float(percent) for percent in re.findall(r"^efficiency +([\d.]+)%", output, re.MULTILINE)]


def test_the_tutorial(tmp_path):
    script = blocks("docs/tutorial.md", "sh").replace("tcp://127.0.0.1:5555", program.free_endpoint())
    (efficiency,) = efficiencies(run_script(script, tmp_path))
    assert efficiency > 95
    (tmp_path / "plot.py").write_text(blocks("docs/tutorial.md", "python"))
    assert "count" in run_script(f"MPLBACKEND=agg MPLCONFIGDIR=. {sys.executable} plot.py", tmp_path)
    for picture in ("report.html", "event.html", "pt.png"):
        assert (tmp_path / picture).stat().st_size > 5000


@pytest.mark.skipif(program.BUILD != program.ROOT / "build/release", reason="the README names the release build")
def test_the_readme(tmp_path):
    (tmp_path / "build").symlink_to(program.ROOT / "build")
    program.simulate(tmp_path / "events", "--detector", "trackml", "--events", 3, "--tracks", 1000, "--max-eta", 3)
    program.run(*import_words(tmp_path, "detectors.csv", GEOMETRIES["detectors.csv"]()))
    program.simulate(tmp_path / "my-events", "--detector", tmp_path / "detector.toml", "--events", 3, "--tracks", 1000)
    lines = [line for line in blocks("README.md", "sh").splitlines() if not line.startswith(RUN_ELSEWHERE)]
    assert len(lines) >= 4
    output = run_script("\n".join(lines).replace("deploy/", f"{program.ROOT}/deploy/"), tmp_path)
    assert [efficiency > 99 for efficiency in efficiencies(output)] == [True, True]
    assert (tmp_path / "results/summary.json").exists()
    assert "[[sensor]]" in (tmp_path / "modules.toml").read_text()
    assert (tmp_path / "layers.toml").read_text().count("[[barrel]]") == len(RADII)
