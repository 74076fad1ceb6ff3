"""Prints the q/pT of each event's tracks: client.py ENDPOINT DETECTOR HITS.csv..."""

import csv
import struct
import sys

import zmq
from sagitta_pb2 import VERSION_CURRENT, Events, Reply, Request

endpoint, detector, *files = sys.argv[1:]
socket = zmq.Context().socket(zmq.DEALER)
socket.rcvtimeo, socket.linger = 5000, 200  # ms; a live service sends heartbeats
socket.connect(endpoint)


def ask(wanted: str, **body: object) -> Reply:
    socket.send(Request(version=VERSION_CURRENT, **body).SerializeToString())
    while not (reply := Reply.FromString(socket.recv())).HasField(wanted):
        if reply.HasField("refusal"):
            sys.exit(reply.refusal.message.decode())
    return reply


ask("opened", open={"settings": {"detector_name": detector.encode()}})
for number, path in enumerate(files):  # one event at a time is within any credit
    with open(path) as file:
        rows = list(csv.DictReader(file))
    hits = struct.pack(f"<{3 * len(rows)}f", *(float(row[axis]) for axis in "xyz" for row in rows))
    (result,) = ask("results", submit=Events(ids=[number], hit_counts=[len(rows)], hits=hits)).results.results
    print(*result.tracks.parameters[2::5] if result.HasField("tracks") else [result.error.decode() or "not taken"])
socket.send(Request(version=VERSION_CURRENT, close={}).SerializeToString())
