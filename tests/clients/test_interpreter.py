"""The package lives beside threads, signals and forks, and its manual runs."""

import concurrent.futures
import functools
import multiprocessing
import pickle
import re
import shutil
import signal
import sys
import threading

import numpy as np
import program
import pytest
from tables import assert_all_as_files

import sagitta


@pytest.fixture(params=["find", "stream", "client"])
def reconstruct(request, vacant_endpoint):
    if request.param == "find":
        yield sagitta.find
        return
    stream = (sagitta if request.param == "stream" else sagitta.Client(vacant_endpoint)).stream
    with program.serving(vacant_endpoint):
        yield lambda hits, **settings: next(stream([hits], **settings))


def crowd(large_file, hits_per_layer):
    """Random hits in a narrow cone. The time that they take grows with the cube of their number."""
    event = sagitta.read_hits(large_file)
    radius = np.repeat(np.unique(np.round(np.hypot(event["x"], event["y"]))), hits_per_layer)
    random = np.random.default_rng(1)
    phi = random.uniform(0, max(hits_per_layer / 1000, 1), len(radius))
    return radius * np.cos(phi), radius * np.sin(phi), radius * random.uniform(-0.05, 0.05, len(radius))


def test_ctrl_c_ends_a_long_event_and_the_next_call_works(reconstruct, large_file, files):
    endless = crowd(large_file, 2000)
    handled = 0

    # Python runs a handler only once for all the signals that come during a call that does not look for them.
    def interrupt_the_fourth(_signal, frame):
        nonlocal handled
        handled += frame.f_code.co_name in ("find", "_pump", "_rest")
        if handled == 4:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.default_int_handler(signal.SIGINT, frame)

    before = signal.signal(signal.SIGALRM, interrupt_the_fourth)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        with pytest.raises(KeyboardInterrupt):
            reconstruct(endless, detector="toy", min_pt=0.1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert len(sagitta.find(files[0], detector="toy", min_pt=0.1).tracks) >= 120


def test_an_event_past_its_budget_fails_alone(large_file, files):
    endless = crowd(large_file, 2000)
    settings = {"detector": "toy", "min_pt": 0.1, "event_budget": 0.3}
    with pytest.raises(sagitta.EventError, match="time budget"):
        sagitta.find(endless, **settings)
    slow, quick = sagitta.stream([endless, sagitta.read_hits(files[0])[:50]], **settings)
    assert "time budget" in slow.error
    assert quick.error is None
    with pytest.raises(sagitta.SettingsError, match="event_budget"):
        sagitta.find(endless, detector="toy", event_budget=0)


def test_a_small_event_that_is_slow_is_still_done(large_file):
    slow = crowd(large_file, 330)
    (streamed,) = sagitta.stream([slow], detector="toy", min_pt=0.11)
    assert streamed.error is None
    assert pickle.dumps(sagitta.find(slow, detector="toy", min_pt=0.11)) == pickle.dumps(streamed)


@pytest.mark.parametrize("hit_count", [5000, None])
def test_other_threads_run_during_an_event(hit_count, large_file):
    hits = sagitta.read_hits(large_file)[:hit_count]
    sagitta.find(hits, detector="toy")
    may_run, has_run = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: may_run.wait() and has_run.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so only a call that lets go of the GIL lets the other run
    try:
        other.start()
        may_run.set()
        assert any(sagitta.find(hits, detector="toy") and has_run.is_set() for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_a_client_that_waits_lets_other_threads_run(vacant_endpoint, files, expected):
    results = sagitta.Client(vacant_endpoint).stream([sagitta.read_hits(files[0])], detector="toy")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        waiting = pool.submit(list, results)
        with program.serving(vacant_endpoint):
            assert_all_as_files(waiting.result(), expected[:1])


def test_threads_may_find_at_once(files, expected, large_file):
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        results = list(pool.map(functools.partial(sagitta.find, detector="toy"), [large_file] * 4 + files * 8))
    assert len({result.tracks.tobytes() for result in results[:4]}) == 1
    assert_all_as_files(results[4:], expected * 8)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_finds_and_sends_back_results_and_errors(large_file):
    find = functools.partial(sagitta.find, detector="toy")
    in_parent = find(large_file)
    find(np.empty((0, 3)))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(find, [large_file]).get(program.TIMEOUT).tracks.tobytes() == in_parent.tracks.tobytes()
        with pytest.raises(sagitta.EventError, match="finite"):
            pool.apply_async(find, [np.full((1, 3), np.nan)]).get(program.TIMEOUT)


def test_the_version_is_the_programs():
    assert program.run(program.PROGRAM, "--version").split()[1] == sagitta.__version__


def test_the_manuals_examples_run(service, files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(files[0].parent, "events")
    examples = re.findall(r"```python\n(.*?)```", (program.ROOT / "docs/python.md").read_text(), re.DOTALL)
    exec("".join(examples).replace("tcp://127.0.0.1:5555", service), {})
    assert capsys.readouterr().out.count(" tracks") == 1 + 2 * len(files)
