"""Logs in over WebSocket, and prints who enters and leaves its view and where they are."""

import argparse
import sys
import time
from collections.abc import Iterator
from itertools import accumulate

from throng.v1 import client_pb2 as pb
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect


def rows(lines: pb.Lines, tick: int) -> Iterator[tuple[int, pb.Trajectory]]:
    """Ids and positions are running sums, which wrap at 32 bits."""
    ids = (total % 2**32 for total in accumulate(lines.id))
    axes = (((n + 2**31) % 2**32 - 2**31 for n in accumulate(c)) for c in (lines.x, lines.y, lines.z))
    for entity, x, y, z, vx, vy, vz in zip(ids, *axes, lines.vx, lines.vy, lines.vz, strict=True):
        yield entity, pb.Trajectory(start_tick=tick, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)


class View:
    """The entities in view, as of the newest tick."""

    def __init__(self, welcome: pb.Welcome) -> None:
        self.welcome = welcome
        self.tick = 0
        self.place = ("", 0)
        self.entities: dict[int, pb.Entity] = {}
        self.lanes: tuple[set[int], set[int]] = (set(), set())

    def apply(self, tick: pb.Tick) -> None:
        self.tick = tick.number
        for lane, blocks in zip(self.lanes, (tick.shared, tick.personal)):
            for block in blocks:
                for entity in block.enters:
                    self.entities[entity.id] = entity
                    lane.add(entity.id)
                moves = [row for lines in block.lines for row in rows(lines, tick.number)]
                for arcs in block.arcs:
                    for row, fall in zip(rows(arcs.lines, tick.number), arcs.fall, strict=True):
                        row[1].fall = fall
                        moves.append(row)
                moves += [(c.id, c.trajectory) for c in block.changes if c.HasField("trajectory")]
                for moved, trajectory in moves:
                    self.entities[moved].trajectory.CopyFrom(trajectory)
                lane.difference_update(block.leaves)
        for gone in self.entities.keys() - self.lanes[0] - self.lanes[1]:
            del self.entities[gone]

    def describe(self, entity: pb.Entity) -> str:
        path, gravity = entity.trajectory, self.welcome.gravity * 100
        t = max(0, self.tick - path.start_tick) * self.welcome.tick_ms / 1000
        y = path.y + path.vy * t
        if path.HasField("fall"):
            y -= gravity * t * t / 2
            if path.vy <= gravity * t:
                y = max(y, path.y - path.fall)
        x, z = path.x + path.vx * t, path.z + path.vz * t
        return f"{entity.id} kind {entity.kind} at {x / 100:.2f} {y / 100:.2f} {z / 100:.2f}"


def send(socket: ClientConnection, message: pb.ClientMessage) -> None:
    socket.send(message.SerializeToString())


def items(socket: ClientConnection) -> Iterator[pb.Item]:
    """Yields an empty item when nothing comes, so that the caller can still acknowledge."""
    while True:
        try:
            frame = pb.Frame.FromString(socket.recv(timeout=0.25, decode=False))
        except TimeoutError:
            frame = pb.Frame(items=[pb.Item()])
        for item in frame.items:
            if item.HasField("goodbye") or item.HasField("refusal"):
                refusal = item.goodbye if item.HasField("goodbye") else item.refusal
                sys.exit(f"{refusal.name}: {refusal.detail}")
            yield item


def enter(socket: ClientConnection, incoming: Iterator[pb.Item], token: str, name: str) -> pb.Welcome:
    send(socket, pb.ClientMessage(hello=pb.Hello(protocol=1, token=token)))
    welcome = next(item.welcome for item in incoming if item.HasField("welcome"))
    characters = welcome.characters
    if not characters:
        send(socket, pb.ClientMessage(create=pb.CreateCharacter(name=name)))
        characters = next(item.characters for item in incoming if item.HasField("characters")).characters
    send(socket, pb.ClientMessage(enter=pb.Enter(character=characters[0].id)))
    return welcome


def track(socket: ClientConnection, token: str, name: str) -> None:
    incoming = items(socket)
    welcome = enter(socket, incoming, token, name)
    view, unfinished, next_ack = View(welcome), View(welcome), 0.0
    for item in incoming:
        before, place, tick = set(view.entities), view.place, view.tick
        if item.HasField("tick"):
            view.apply(item.tick)
        elif item.HasField("snapshot"):
            unfinished.apply(item.snapshot.tick)
            if item.snapshot.last:
                view, unfinished = unfinished, View(welcome)
                view.place = (item.snapshot.zone, item.snapshot.epoch)
        stayed = before & view.entities.keys() if view.place == place else set()
        for gone in before - stayed:
            print("leave", gone)
        for new in view.entities.keys() - stayed:
            print("enter", view.describe(view.entities[new]))
        if view.tick * welcome.tick_ms // 1000 != tick * welcome.tick_ms // 1000:
            print("tick", view.tick, "sees", len(view.entities))
            for entity in view.entities.values():
                print(" ", view.describe(entity))
        if view.tick and time.monotonic() >= next_ack:
            next_ack = time.monotonic() + 0.25
            send(socket, pb.ClientMessage(ack=pb.Ack(tick=view.tick)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="of the character to make, if the account has none")
    parser.add_argument("--url", default="ws://127.0.0.1:7700/play")
    parser.add_argument("--token", help="a JWT; without one, it logs in as a guest")
    arguments = parser.parse_args()
    try:
        with connect(arguments.url, max_size=4 << 20) as connection:
            track(connection, arguments.token or f"guest:{arguments.name}", arguments.name)
    except (OSError, WebSocketException) as error:
        sys.exit(f"{arguments.url}: {error}")
