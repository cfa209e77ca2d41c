"""Shows 100,000 tetrahedra from this process, with manymesh or viser, and moves them when told.

It prints its address. Then it answers each line, a method and its arguments, with one of JSON.
"""

import json
import sys
import time

import numpy as np

COUNT = 100_000
VERTICES = np.float32([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) * 0.01
FACES = np.uint32([(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)])
rng = np.random.default_rng(0)


def random_positions(count):
    return rng.random((count, 3), np.float32) * 2 - 1


def with_manymesh(xyz):
    import manymesh as mm

    scene = mm.Scene(msaa=0)
    copies = scene.add(mm.Mesh(VERTICES, FACES), position=xyz)
    return scene.show(open=False).url, lambda xyz: setattr(copies, "position", xyz), lambda: None


def with_viser(xyz):
    import viser

    server = viser.ViserServer("127.0.0.1", port=0, verbose=False)
    # Above 50,000 it keeps a tree for picking, which makes a move several times slower.
    turns = np.tile(np.float32([1, 0, 0, 0]), (COUNT // 2, 1))
    plain = {"lod": "off", "cast_shadow": False, "receive_shadow": False}
    batches = [
        server.scene.add_batched_meshes_simple(f"/{n}", VERTICES, FACES, turns, half, **plain)
        for n, half in enumerate(np.split(xyz, 2))
    ]

    def assign(xyz):
        with server.atomic():
            for batch, half in zip(batches, np.split(xyz, 2), strict=True):
                batch.batched_positions = half

    # Without the flush, it would wait for up to 1/60 s to gather more messages.
    return f"http://127.0.0.1:{server.get_port()}/", assign, server.flush


class Process:
    def __init__(self, engine):
        self._xyz = random_positions(COUNT)
        self.url, self._assign, self._flush = {"manymesh": with_manymesh, "viser": with_viser}[
            engine
        ](self._xyz)

    def move(self, count):
        """Assigns the whole array, with that many rows changed. Returns when, by the wall clock."""
        self._xyz = self._xyz.copy()
        self._xyz[rng.choice(COUNT, count, replace=False)] += random_positions(count) / 1000
        assigned_ms = time.time() * 1000
        self._assign(self._xyz)
        self._flush()
        return assigned_ms

    def loop(self, seconds):
        """What an assignment costs a loop that makes one every millisecond or so, in ms."""
        states = [self._xyz + random_positions(COUNT) / 1000 for _ in range(8)]
        costs_s, end_s = [], time.perf_counter() + seconds
        while (start_s := time.perf_counter()) < end_s:
            self._assign(states[len(costs_s) % len(states)])
            costs_s.append(time.perf_counter() - start_s)
            time.sleep(0.001)
        return 1000 * sum(costs_s) / len(costs_s)


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr  # viser prints a banner.
    process = Process(sys.argv[1])
    print(json.dumps(process.url), file=answers, flush=True)
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(getattr(process, name)(*arguments)), file=answers, flush=True)
