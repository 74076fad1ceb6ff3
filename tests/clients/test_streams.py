"""sagitta.stream and sagitta.Client answer each event once, in order."""

import contextlib
import functools
import itertools
import json
import os
import queue
import signal
import sys
import threading

import numpy as np
import program
import pytest
from tables import assert_all_as_files, assert_as_files

import sagitta


@pytest.fixture(params=["here", "service"])
def stream(request, service):
    return functools.partial((sagitta if request.param == "here" else sagitta.Client(service)).stream, detector="toy")


def test_results_come_in_order_and_equal_the_programs(stream, files, expected, large_file):
    # The small events overtake the large one.
    slow, *rest = stream([large_file, *map(sagitta.read_hits, files * 20)])
    assert len(slow.tracks) > 5000
    assert_all_as_files(rest, expected * 20)


def test_settings_reach_the_devices(stream, files, tmp_path):
    settings = {"detector": "toy", "displaced": True, "min_pt": 0.6, "field": -4}
    assert_all_as_files(stream(files, **settings), program.find(files, tmp_path, **settings))


def test_a_bad_event_fails_alone(stream, files, expected):
    bad = [{"a": [1]}, "missing-hits.csv", ([1, 2], [1], [1]), np.full((1, 3), np.inf)]
    first, *failed, last = stream([files[0], *bad, files[1]])
    assert_all_as_files([first, last], expected[:2])
    for result, cause in zip(failed, ["columns x and y", "missing-hits.csv", "2 x, 1 y", "finite"], strict=True):
        assert cause in result.error
        with pytest.raises(sagitta.EventError, match=cause):
            _ = result.tracks


def test_an_endless_source_is_read_only_as_far_as_needed(stream, large_file):
    hits = sagitta.read_hits(large_file)
    taken = itertools.count()
    with contextlib.closing(stream(hits for _ in taken)) as results:
        assert len(list(itertools.islice(results, 5))) == 5
    assert next(taken) < 5 + 64 + 8 * len(os.sched_getaffinity(0))


def test_a_live_source_gets_each_result_before_it_gives_the_next_event(stream, files, expected):
    waiting = queue.Queue()
    results = stream(iter(lambda: waiting.get(timeout=program.TIMEOUT), None), live=True)
    for file, as_expected in zip(files, expected, strict=True):
        waiting.put(file)
        assert_as_files(next(results), as_expected)
    waiting.put(None)
    assert list(results) == []


def test_a_live_source_may_use_its_array_again(stream, files, expected):
    events = [sagitta.read_hits(file) for file in files]
    buffer = np.empty(max(map(len, events)), events[0].dtype)

    def source():
        for hits in events * 10:
            buffer[: len(hits)] = hits
            yield buffer[: len(hits)]

    assert_all_as_files(stream(source(), live=True), expected * 10)


def test_a_live_source_that_stays_silent_does_not_keep_the_program(files):
    script = f"""
import sagitta, threading
def source():
    yield {str(files[0])!r}
    threading.Event().wait()
next(sagitta.stream(source(), live=True, detector="toy"))"""
    program.run(sys.executable, "-B", "-c", script)


def test_any_other_source_is_read_on_the_callers_thread(stream, files):
    caller = threading.current_thread()
    assert len(list(stream(file for file in files if threading.current_thread() is caller))) == len(files)


@pytest.mark.parametrize("live", [False, True])
def test_a_source_that_breaks_loses_none_of_its_events(stream, files, expected, live):
    def source():
        yield from files
        raise OSError("the disk is gone")

    results = stream(source(), live=live)
    assert_all_as_files(itertools.islice(results, len(files)), expected)
    with pytest.raises(OSError, match="the disk is gone"):
        next(results)


def test_no_events_give_no_results(stream):
    assert list(stream([])) == []


def test_one_event_is_not_taken_for_many(stream, files):
    for event in (str(files[0]), sagitta.read_hits(files[0]), {"x": [1], "y": [1]}):
        with pytest.raises(TypeError, match="iterable of events"):
            stream(event)


def test_events_are_sent_again_to_a_service_that_was_killed(vacant_endpoint, files, expected, caplog):
    def source(services):
        first = services.enter_context(program.serving(vacant_endpoint))
        yield from files * 3  # more than one event is taken only once the service has answered
        first.send_signal(signal.SIGSTOP)
        yield from files
        first.kill()
        first.wait()
        services.enter_context(program.serving(vacant_endpoint))
        yield from files

    with contextlib.ExitStack() as services:
        assert_all_as_files(sagitta.Client(vacant_endpoint).stream(source(services), detector="toy"), expected * 5)
    assert "will be sent again" in caplog.text


def test_a_vacant_endpoint_among_several_does_no_harm(service, vacant_endpoint, files, expected):
    assert_all_as_files(sagitta.Client([vacant_endpoint, service]).stream(files, detector="toy"), expected)


def test_without_a_service_it_gives_up(vacant_endpoint, files):
    with pytest.raises(sagitta.ServiceError, match="is one running there"):
        list(sagitta.Client(vacant_endpoint, timeout=0.2).stream(files, detector="toy"))


def test_the_service_shows_the_name_and_priority(service, files):
    with contextlib.closing(sagitta.Client(service, name="mine", priority=77).stream(files, detector="toy")) as results:
        next(results)
        streams = json.loads(program.run(program.PROGRAM, "status", "--json", "--to", service))["streams"]
    assert ("mine", 77) in [(one["name"], one["priority"]) for one in streams]


def test_a_service_with_keys_admits_only_its_clients(files, expected, tmp_path):
    for name in ("server", "alice", "stranger"):
        program.run(program.PROGRAM, "keygen", tmp_path / name)
    endpoint = program.free_endpoint()

    def first_result(name):
        client = sagitta.Client(endpoint, key=tmp_path / f"{name}.key", server_key=tmp_path / "server.pub")
        return next(client.stream(files[:1], detector="toy"))

    with program.serving(endpoint, "--key", tmp_path / "server.key", "--clients", tmp_path / "alice.pub"):
        assert_as_files(first_result("alice"), expected[0])
        with pytest.raises(sagitta.SettingsError, match="does not admit this key"):
            first_result("stranger")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"endpoint": "nonsense"}, "not an endpoint"),
        ({"priority": 0}, "priority is 0"),
        ({"timeout": 0}, "timeout is 0"),
        ({"key": "alice.key"}, "go together"),
    ],
)
def test_bad_options_get_a_clear_error(options, message, vacant_endpoint):
    with pytest.raises(sagitta.SettingsError, match=message):
        sagitta.Client(**{"endpoint": vacant_endpoint} | options).stream([], detector="toy")
