"""Runs the example as its reader would, and compares what it prints with the server's own map."""

import json
import math
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import urllib.request
from collections.abc import Iterable
from typing import IO, Any

import track
from throng.v1 import client_pb2 as pb

BOTS = 8
PATIENCE_SECONDS = 120
# The map is asked for a moment after the tick that the client printed, and bots run 7 m a second.
NEAR_METRES = 1.5

Place = tuple[float, ...]


def pump(lines: Iterable[str], into: queue.Queue[str]) -> None:
    for line in lines:
        into.put(line)
    into.put("")


class AgainstAServer(unittest.TestCase):
    def start(self, *command: str) -> tuple[subprocess.Popen[str], IO[str]]:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.enterContext(process)
        self.addCleanup(process.kill)
        assert process.stdout
        return process, process.stdout

    def setUp(self) -> None:
        self.deadline = time.monotonic() + PATIENCE_SECONDS
        data = self.enterContext(tempfile.TemporaryDirectory())
        flags = f"--stop-with-stdin --listen 127.0.0.1:0 --admin 127.0.0.1:0 --log warn --bots {BOTS}"
        flags += " --world tests/empty-world.toml"
        _, output = self.start(os.environ["THRONG_BIN"], "dev", "--data-dir", data, *flags.split())
        self.server = json.loads(output.readline())
        self.client = self.track("Tracker")
        self.entered: set[int] = set()
        self.left: set[int] = set()

    def track(self, name: str) -> tuple[subprocess.Popen[str], queue.Queue[str]]:
        url = f"ws://{self.server['listen']}/play"
        process, output = self.start(sys.executable, "-u", track.__file__, name, "--url", url)
        lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=pump, args=(output, lines), daemon=True).start()
        return process, lines

    def api(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        url = f"http://{self.server['admin']}/api/{path}"
        request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request, timeout=30) as response:
            return json.load(response)

    def words(self) -> list[str]:
        self.assertLess(time.monotonic(), self.deadline, "the client never agreed with the server")
        words = self.client[1].get(timeout=PATIENCE_SECONDS).split()
        self.assertTrue(words, "the client ended")
        return words

    def next_table(self) -> dict[int, Place]:
        while (words := self.words())[0] != "tick":
            {"enter": self.entered, "leave": self.left}[words[0]].add(int(words[1]))
        rows = [self.words() for _ in range(int(words[3]))]
        return {int(row[0]): tuple(map(float, row[4:])) for row in rows}

    def fresh_table(self) -> dict[int, Place]:
        """Skips tables that have piled up, which no map would match any more."""
        table = self.next_table()
        while self.client[1].qsize() > len(table):
            table = self.next_table()
        return table

    def test_it_tracks_the_players_on_the_map_and_sees_a_kicked_one_leave(self) -> None:
        self.next_table()
        players = self.api("command", {"command": "who"})["players"]
        zone = next(player["zone"] for player in players if player["name"] == "Tracker")

        # They must agree twice, with half of the bots well away from where they first were.
        first: dict[int, Place] = {}
        moved: set[int] = set()
        while len(moved) < BOTS // 2:
            table = self.fresh_table()
            chart = self.api(f"map?zone={zone}&player=Tracker")
            seen = {entity["entity"] for entity in chart["player"]["sees"]}
            truth = {e["entity"]: (e["x"], e["y"], e["z"]) for e in chart["entities"] if e["class"] == "player"}
            truth = {entity: place for entity, place in truth.items() if entity in seen}
            if table.keys() != seen or len(truth) <= BOTS // 2:
                continue
            if all(math.dist(table[entity], place) < NEAR_METRES for entity, place in truth.items()):
                first = truth | first
                moved |= {e for e, place in truth.items() if math.dist(first[e], place) > 3 * NEAR_METRES}
        self.assertLessEqual(table.keys(), self.entered)

        other, _ = self.track("Unwelcome")
        while not (found := [e for e in chart["entities"] if e["name"] == "Unwelcome" and e["entity"] in table]):
            table, chart = self.next_table(), self.api(f"map?zone={zone}")
        unwelcome = found[0]["entity"]
        self.assertNotIn(unwelcome, self.left)
        self.api("command", {"command": "kick Unwelcome"})
        self.assertEqual(other.wait(PATIENCE_SECONDS), 1)
        while unwelcome in table:
            table = self.next_table()
        self.assertIn(unwelcome, self.left)


class WithoutAServer(unittest.TestCase):
    def test_an_arc_lands_and_a_change_of_lane_keeps_the_entity(self) -> None:
        view = track.View(pb.Welcome(tick_ms=50, gravity=10))
        view.apply(pb.Tick(number=1, shared=[pb.Block(enters=[pb.Entity(id=7)])]))
        lines = pb.Lines(id=[7], x=[100], y=[300], z=[0], vx=[200], vy=[500], vz=[0])
        jump = pb.Block(arcs=[pb.Arcs(lines=lines, fall=[100])])
        view.apply(pb.Tick(number=10, shared=[jump]))
        view.apply(pb.Tick(number=20))
        self.assertEqual(view.describe(view.entities[7]), "7 kind 0 at 2.00 4.25 0.00")
        view.apply(pb.Tick(number=70, shared=[pb.Block(leaves=[7])], personal=[pb.Block(enters=[view.entities[7]])]))
        self.assertEqual(view.describe(view.entities[7]), "7 kind 0 at 7.00 2.00 0.00")
