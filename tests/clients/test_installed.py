"""What `cmake --install` gives works away from the repository."""

import shutil
import subprocess

import pandas as pd
import program
import pytest
from program import run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", program.BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def example(prefix, tmp_path_factory):
    build = tmp_path_factory.mktemp("example")
    strict = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wno-missing-field-initializers -Werror"
    source = prefix / "share/doc/sagitta/examples/library"
    run("cmake", "-G", "Ninja", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", strict)
    run("cmake", "--build", build)
    return build / "hardest-track"


def summary_of(event):
    tracks, assignment = (pd.read_csv(f"{event}-{table}.csv") for table in ("tracks", "assignment"))
    hits = " ".join(map(str, assignment.hit_id[assignment.track_id == 1]))
    return f"{len(tracks)} tracks; {float(tracks.pt.astype('float32')[0]):g} GeV with hits {hits}"


def test_the_installed_program_gives_the_same_files(prefix, files, expected, tmp_path):
    run(prefix / "bin/sagitta", "find", files[0], "--detector", "toy", "--device", "cpu", "--out", tmp_path)
    name = f"{expected[0].name}-tracks.csv"
    assert (tmp_path / name).read_text() == expected[0].with_name(name).read_text()


def test_the_installed_program_has_its_compilers_library(prefix):
    assert f"libstdc++.so.6 => {prefix}/" in run("ldd", prefix / "bin/sagitta")


@pytest.mark.parametrize("where", ["here", "service"])
def test_the_example_gives_the_programs_results(where, example, service, files, expected):
    failed, *lines = run(example, "toy", service if where == "service" else where, "missing.csv", *files).splitlines()
    assert failed.startswith("failed: missing.csv")
    assert lines == [summary_of(event) for event in expected]


def test_results_name_hits_by_their_place_in_the_callers_order(prefix, large_file, files, tmp_path):
    (library,) = prefix.glob("lib*/**/libsagitta.so")
    source = program.ROOT / "tests/clients/reversed_hits.cpp"
    check = tmp_path / "reversed-hits"
    run("c++", "-std=c++20", f"-I{prefix}/include", source, library, f"-Wl,-rpath,{library.parent}", "-o", check)
    for file in (files[0], large_file):
        (event,) = program.find([file], tmp_path / file.parent.name, detector="toy")
        assert run(check, file) == event.with_name(f"{event.name}-assignment.csv").read_text()


def test_the_librarys_errors_reach_the_example(example, files):
    done = subprocess.run([example, "trakml", "here", files[0]], capture_output=True, text=True)
    assert done.returncode == 2
    assert "did you mean 'trackml'" in done.stderr


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_has_nothing_to_say_against_the_unit(prefix, tmp_path):
    text = (prefix / "lib/systemd/system/sagitta.service").read_text()
    unit = tmp_path / "sagitta.service"
    unit.write_text(text.replace("ExecStart=sagitta ", f"ExecStart={prefix}/bin/sagitta "))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "sagitta" not in done.stderr  # a key that it does not know is only a warning
