import contextlib
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import unittest

from browser import PageTest
from program import MARKUP, ProgramTest, eventually


def metrics_of(service):
    lines = service.ask("/metrics")[1].splitlines()
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))}


def sum_of(metrics, name):
    return sum(value for series, value in metrics.items() if series.startswith(f"sagitta_{name}{{"))


class Feeding(ProgramTest):
    def feed(self, service, *words, detector="toy"):
        return self.start("feed", "events", "--detector", detector, "--to", service.endpoint, "--force", *words)

    def assert_promtool_accepts(self, service):
        checked = subprocess.run(
            ["promtool", "check", "metrics"],
            input=service.ask("/metrics")[1],
            text=True,
            capture_output=True,
            timeout=60,
        )
        self.assertEqual((checked.returncode, checked.stderr), (0, ""))


class Endpoints(Feeding):
    def test_metrics_of_two_workers_add_up_to_the_results(self):
        self.simulate_and_find("--events", 8, "--tracks", 300, "--collisions", 1)
        service = self.serve("launch", "--workers", 2, "--threads", 1, "--http", 0)
        self.assert_promtool_accepts(service)
        self.assertEqual(self.feed(service, "--out", "fed", "--repeat", 10).process.wait(120), 0)
        tracks = self.rows("results/*-tracks.csv")
        eventually(lambda: metrics_of(service).get("sagitta_track_pt_count") == 10 * len(tracks))
        eventually(lambda: metrics_of(service)["sagitta_events_done_total"] == 80)
        self.assert_promtool_accepts(service)
        metrics = metrics_of(service)
        for series, once in {
            "tracks_total": len(tracks),
            "hits_total": len(self.rows("events/*-hits.csv")),
            "latency_seconds_count": 8,
            "events_accepted_total": 8,
            'trigger_fired_total{line="high_multiplicity"}': 8,
            'track_pt_bucket{le="2"}': sum(float(track["pt"]) <= 2 for track in tracks),
            'track_hits_bucket{le="9"}': sum(int(track["hits"]) <= 9 for track in tracks),
            'track_eta_bucket{le="0"}': sum(float(track["eta"]) <= 0 for track in tracks),
            "events_queued": 0,
        }.items():
            self.assertEqual(metrics["sagitta_" + series], 10 * once, series)
        self.assertEqual(sum_of(metrics, "worker_events_done_total"), 80)
        eventually(lambda: sum_of(metrics_of(service), "device_events_total") == 80)
        self.assertGreater(sum_of(metrics_of(service), "device_busy_seconds_total"), 0)
        workers = service.overview()["workers"]
        self.assertTrue(all(worker["events_done"] > 0 for worker in workers))

        os.kill(workers[1]["pid"], signal.SIGKILL)
        eventually(lambda: sum_of(metrics_of(service), "worker_up") == 1)
        self.assertEqual(service.ask("/readyz")[0], 200)

    def test_a_draining_service_is_alive_and_not_ready(self):
        self.sagitta("simulate", "--out", "events", "--events", 1)
        service = self.serve("launch", "--workers", 2, "--threads", 1, "--http", 0)
        self.assertEqual([service.ask(path) for path in ("/healthz", "/readyz")], [(200, "alive\n"), (200, "ready\n")])
        self.feed(service, "--out", "fed", "--repeat", 10**8)
        eventually(lambda: service.overview()["events_done"])
        os.kill(service.overview()["workers"][0]["pid"], signal.SIGSTOP)  # its events hold the drain up
        self.start("stop", "--to", service.endpoint)
        eventually(lambda: service.ask("/readyz")[0] == 503)
        self.assertEqual(service.ask("/healthz")[0], 200)

    def test_it_is_read_only_and_answers_only_to_loopback_names(self):
        service = self.serve("serve", "--threads", 1, "--http", 0)
        self.assertEqual(service.ask("/event.json"), (200, "null"))
        self.assertEqual(service.ask("/", method="POST")[0], 405)
        self.assertEqual(service.ask("/nothing")[0], 404)
        self.assertEqual(service.ask("/metrics", Host="other.example")[0], 403)
        self.assertEqual(service.ask("/metrics", Host="localhost:1")[0], 200)
        self.assertEqual(service.ask("/", Range="bytes=0-,0-"), service.ask("/"))
        self.assertEqual(service.ask("/", method="HEAD"), (200, ""))
        listening = subprocess.check_output(["ss", "-Hltn", f"sport = {service.port}"], text=True)
        self.assertEqual(re.findall(rf"(\S+):{service.port}\b", listening), ["127.0.0.1"])
        self.assertIn(
            "port is taken", self.sagitta("serve", "--listen", "tcp://127.0.0.1:*", "--http", service.port, status=2)
        )
        for wrong in "70000", "localhost", ":80", "a:b:80":
            self.assertIn("HOST:PORT", self.sagitta("launch", "--http", wrong, status=2))

    def test_metrics_cover_all_masters_and_name_the_hop(self):
        self.simulate_and_find("--events", 8, "--tracks", 300, "--collisions", 1)
        service = self.serve("launch", "--masters", 2, "--threads", 1, "--http", 0)
        self.assertEqual(self.feed(service, "--out", "fed", "--repeat", 100).process.wait(120), 0)
        tracks = len(self.rows("results/*-tracks.csv"))
        eventually(lambda: metrics_of(service).get("sagitta_track_pt_count") == 100 * tracks)
        eventually(lambda: sum_of(metrics_of(service), "master_events_done_total") == 800)
        self.assertEqual(metrics_of(service)["sagitta_latency_seconds_count"], 800)
        masters = service.overview()["masters"]
        self.assertTrue(all(master["events_done"] > 0 for master in masters))

        stalled = self.feed(service, "--out", "fed", "--repeat", 10**8).process
        eventually(lambda: metrics_of(service)["sagitta_events_done_total"] > 1000)
        stalled.send_signal(signal.SIGSTOP)
        self.addCleanup(stalled.send_signal, signal.SIGCONT)
        eventually(lambda: metrics_of(service)['sagitta_devices_waiting_ratio{hop="feeder"}'] > 0.4)
        self.assert_promtool_accepts(service)
        os.kill(masters[1]["pid"], signal.SIGKILL)
        eventually(lambda: sum_of(metrics_of(service), "master_up") == 1)
        self.assertEqual(sum_of(metrics_of(service), "worker_up"), 1)

    def test_a_request_that_goes_on_and_on_is_cut_off(self):
        service = self.serve("serve", "--threads", 1, "--http", 0)
        for start, more in (b"GET /", b"a"), (b"GET / HTTP/1.1\r\nA: ", b"a"), (b"GET / HTTP/1.1\r\n", b"A: b\r\n"):
            visitor = self.enterContext(socket.create_connection(("127.0.0.1", service.port), timeout=60))
            with self.assertRaises(ConnectionError):
                visitor.sendall(start + more * (2**26 // len(more)))  # more than the sockets hold
        self.assertEqual(service.ask("/healthz", Cookie="a" * 16000)[0], 200)

    def test_it_may_listen_on_ipv6(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("this host has no IPv6")
        service = self.serve("serve", "--threads", 1, "--http", "[::1]:0")
        connection = http.client.HTTPConnection(re.search(r"http://(\[::1]:\d+)/", service.log())[1], timeout=60)
        self.addCleanup(connection.close)
        connection.request("GET", "/healthz")
        self.assertEqual(connection.getresponse().read(), b"alive\n")

    def test_a_slow_visitor_holds_up_neither_others_nor_the_end(self):
        service = self.serve("serve", "--threads", 1, "--http", 0)
        visitor = self.enterContext(socket.create_connection(("127.0.0.1", service.port)))
        visitor.send(b"GET / HTTP/1.1\r\nSlow: ")
        self.assertEqual(service.ask("/healthz")[0], 200)
        self.sagitta("stop", "--to", service.endpoint)

        def has_ended():
            with contextlib.suppress(ConnectionError):
                visitor.send(b"a")
            return service.process.poll() is not None

        eventually(has_ended)
        self.assertEqual(service.process.returncode, 0)


class LivePage(Feeding, PageTest):
    def test_it_shows_a_busy_service_with_names_as_text_and_then_its_end(self):
        self.sagitta("simulate", "--out", "events", "--events", 2, "--tracks", 150, "--collisions", 1)
        toml = re.sub(r"(?m)^name = .*\n", "", self.sagitta("detector", "show", "toy"))
        (self.folder / "odd.toml").write_text(f"name = {json.dumps('<b>' + MARKUP)}\n{toml}")
        service = self.serve("serve", "--threads", 1, "--http", 0)
        self.browser.get(service.url)
        eventually(lambda: self.texts("#state") == ["ready"])
        # Two streams of one name must still be two series.
        feeders = [
            self.feed(service, "--out", out, "--repeat", 10**8, "--name", MARKUP, detector="odd.toml")
            for out in ("one", "other")
        ]

        def tile(name):
            return dict(zip(self.texts(".tile span"), self.texts(".tile b"), strict=False))[name]

        eventually(
            lambda: (
                len(self.texts("#streams tr")) == 3
                and self.texts("#sample canvas")
                and all(
                    tile(name) not in ("\N{EN DASH}", "0") for name in ("events/s", "ms median latency", "on workers")
                )
            )
        )
        self.assertEqual(self.texts("#streams td")[:2], [MARKUP, "<b>" + MARKUP])
        self.assertEqual(self.texts("img, td b"), [])
        self.assertEqual(self.texts("#nodes td")[2], "ready")
        self.assertEqual(self.texts("#masters td")[2], "ready")
        eventually(lambda: float(self.texts("#time td")[1]) > 0)
        self.assertIn("cpu", self.texts("#devices td")[1])
        eventually(lambda: all(cell not in ("\N{EN DASH}", "0") for cell in self.texts("#devices td")[2:]))
        self.assertIn("high_multiplicity", self.texts("#trigger td"))
        eventually(lambda: "pT (GeV)" in self.texts("figcaption"))
        self.switch("hold")
        self.assertTrue(self.pixels("x-y", (0, 114, 178)))
        self.assert_promtool_accepts(service)
        series = [name for name in metrics_of(service) if name.startswith("sagitta_stream_events_done_total")]
        self.assertEqual([f"stream={json.dumps(MARKUP)}" in name for name in series], [True, True])
        self.assertEqual(self.browser.get_log("browser"), [])

        for running in *feeders, service:
            running.end()
        eventually(lambda: self.texts("#state") == ["no answer from the service"])
        self.browser.get("about:blank")
        self.assertEqual({entry["source"] for entry in self.browser.get_log("browser")}, {"network"})


if __name__ == "__main__":
    unittest.main()
