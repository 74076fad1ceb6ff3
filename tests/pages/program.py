"""The real program, run in a scratch folder."""

import contextlib
import csv
import http.client
import json
import os
import pathlib
import re
import signal
import subprocess
import tempfile
import time
import unittest

SAGITTA = os.environ["SAGITTA_PROGRAM"]
MARKUP = "<!--<script><img src=x onerror=alert(1)>\"'&amp;\\"


def eventually(condition):
    """The first true value of the condition."""
    deadline = time.monotonic() + 90
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("the condition never held")
        time.sleep(0.02)
    return value


class Running:
    def __init__(self, folder, words):
        descriptor, self.log_path = tempfile.mkstemp(dir=folder)
        self.process = subprocess.Popen([SAGITTA, *map(str, words)], cwd=folder, stdout=descriptor, stderr=descriptor)
        os.close(descriptor)

    def log(self):
        return pathlib.Path(self.log_path).read_text()

    def end(self):
        # Two interrupts let `launch` take its ranks with it.
        for number in signal.SIGINT, signal.SIGINT, signal.SIGKILL:
            self.process.send_signal(number)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(5)


class Service(Running):
    def wait_until_up(self):
        eventually(lambda: self.process.poll() is not None or "listening on" in self.log())
        assert self.process.poll() is None, self.log()
        self.endpoint = re.search(r"listening on ([^\s\"]+)", self.log())[1]
        if found := re.search(r"http://127\.0\.0\.1:(\d+)/", self.log()):
            self.url, self.port = found[0], int(found[1])

    def ask(self, path, method="GET", **headers):
        """The status and the text."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, headers=headers)
        with connection.getresponse() as response:
            answer = response.status, response.read().decode()
        connection.close()
        return answer

    def overview(self):
        return json.loads(self.ask("/overview.json")[1])


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory(prefix="sagitta-test-")))

    def sagitta(self, *words, status=0):
        """What it prints."""
        done = subprocess.run(
            [SAGITTA, *map(str, words)],
            cwd=self.folder,
            text=True,
            timeout=120,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def start(self, *words, kind=Running):
        running = kind(self.folder, words)
        self.addCleanup(running.end)
        return running

    def serve(self, *words):
        service = self.start(*words, "--listen", "tcp://127.0.0.1:*", "--device", "cpu", kind=Service)
        service.wait_until_up()
        return service

    def simulate_and_find(self, *words, detector="toy"):
        self.sagitta("simulate", "--out", "events", "--detector", detector, *words)
        self.sagitta("find", "events", "--detector", detector, "--device", "cpu", "--out", "results")

    def rows(self, pattern):
        return [row for path in sorted(self.folder.glob(pattern)) for row in csv.DictReader(path.read_text().split())]
