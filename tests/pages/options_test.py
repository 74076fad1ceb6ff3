import datetime
import json
import os
import re
import shlex
import unittest
from unittest import mock

from program import MARKUP, ProgramTest


class ConfigFile(ProgramTest):
    def test_the_file_gives_what_the_command_line_leaves_out(self):
        settings = 'listen = "ipc://unused"\nthreads = 3  # a comment\nhttp = 0\nevent_budget = 0.5\nverbose = false\n'
        for command, more, workers in ("serve", "", 1), ("launch", "workers = 2\n", 2):
            (self.folder / "service.toml").write_text(settings + more)
            service = self.serve(command, "--config", "service.toml")
            self.assertTrue(service.endpoint.startswith("tcp://"))
            self.assertEqual([len(worker["devices"]) for worker in service.overview()["workers"]], [3] * workers)
            self.sagitta("stop", "--to", service.endpoint)
            self.assertEqual(service.process.wait(60), 0)

    def test_a_wrong_file_is_refused_with_its_line(self):
        for text, part in (
            ("\nthread = 2", ":2: 'thread' is no option of serve (did you mean 'threads'?)"),
            ("threads = 0", ":1: --threads: '0' is not a number from 1"),
            ("device = 'cude'", "did you mean 'cuda'"),
            ("insecure = 'perhaps'", "service.toml:1: "),
            ("config = 'service.toml'", "is no option"),
            ("[serve]\nthreads = 1", "no sections"),
            ("threads 1", "service.toml:1: "),
            ("#" * 200_000, "limit"),
        ):
            (self.folder / "service.toml").write_text(text)
            self.assertIn(part, self.sagitta("serve", "--config", "service.toml", status=2))
        self.assertIn("cannot read", self.sagitta("launch", "--config", "none.toml", status=2))


class Log(ProgramTest):
    # A leak checker would write of the memory that MPI_Finalize leaves in the plug-ins that it unloads.
    @mock.patch.dict(os.environ, ASAN_OPTIONS="detect_leaks=0")
    def test_json_has_one_object_a_line_whatever_a_stream_is_called(self):
        self.sagitta("simulate", "--out", "events", "--events", 1, "--tracks", 5)
        service = self.serve("launch", "--threads", 1, "--log-format", "json", "--verbose")
        self.sagitta(
            "feed", "events", "--detector", "toy", "--to", service.endpoint, "--out", "fed", "--name", MARKUP + "\n"
        )
        self.sagitta("stop", "--to", service.endpoint)
        self.assertEqual(service.process.wait(60), 0)
        entries = [json.loads(line) for line in service.log().splitlines()]
        self.assertIn(("debug", f"stream 1 opens for '{MARKUP}?'"), [(one["level"], one["message"]) for one in entries])
        self.assertIsNotNone(datetime.datetime.fromisoformat(entries[0]["time"]).tzinfo)


class CommandLine(ProgramTest):
    def test_each_help_has_an_example_of_known_options(self):
        commands = [[]]
        for command in commands:
            text, example = self.sagitta(*command, "--help").split("Example:\n")
            self.assertIn(" ".join(["sagitta", *command]), example)
            commands += [[*command, name] for name in re.findall(r"(?m)^  (\w+)", text.partition("Subcommands:")[2])]
            words = shlex.split(example.splitlines()[0].partition("sagitta")[2].partition(">")[0])
            known = self.sagitta(*words, "--help")
            self.assertEqual([word for word in words if word.startswith("--") and word not in known], [])
        self.assertIn(["display"], commands)
        self.assertIn(["detector", "infer"], commands)

    def test_a_slip_gets_the_near_word(self):
        for words, near in (
            (["dispaly"], "display"),
            (["detector", "lsit"], "list"),
            (["serve", "--htpp=1"], "--http"),
            (["serve", "--log-format", "jsn"], "json"),
            (["detector", "show", "trakml"], "trackml"),
            (["simulate", "--out", "events", "--detector", "tracml"], "trackml"),
        ):
            self.assertIn(f"did you mean '{near}'", self.sagitta(*words, status=2))

    def test_the_version_names_vectors_cuda_and_mpi(self):
        self.assertRegex(self.sagitta("--version"), r"^sagitta [\d.]+ \(vectors: \w+, CUDA: \S+, MPI: .*\d\.\d.*\)\n$")


if __name__ == "__main__":
    unittest.main()
