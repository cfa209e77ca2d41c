"""After any edits, sends and reconnections, each reader's scene equals the sender's."""

import gc
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

sys.path.insert(0, str(Path(__file__).parents[1] / "unit"))
from drawn import Rig, cube, moved, pane
from live_kit import Shown
from wire_kit import Wire, described, plain

import manymesh as mm
from manymesh.resources import data_dir
from manymesh.scene.scene import contents_of
from manymesh.wire.archive import read_archive, write_archive
from manymesh.wire.sender import Sender

FIGURE = mm.load(data_dir("assets") / "crowd/figure.glb")
RANDOM = st.integers(0, 2**32 - 1).map(np.random.default_rng)
FIELDS = {
    "position": lambda rng, n: rng.normal(0, 9, (n, 3)).astype(rng.choice(["f4", "f8"])),
    "rotation": lambda rng, n: rng.uniform(0.1, 1, (n, 4)),
    "scale": lambda rng, n: rng.uniform(0.5, 2, (n, 3)),
    "color": lambda rng, n: rng.uniform(0, 1, (n, 3)),
    "layer": lambda rng, n: rng.integers(0, 3, n),
    "visible": lambda rng, n: rng.random(n) < 0.8,
    "attributes": lambda rng, n: {"heat": rng.random((n, 2))},
}
OWN_FIELDS = {
    "PointSet": lambda xyz: {"position": xyz},
    "SphereSet": lambda xyz: {"position": xyz},
    "LineSet": lambda xyz: {"paths": np.stack([xyz, -xyz], axis=1)},
    "ArrowSet": lambda xyz: {"position": xyz, "vector": -xyz},
    "SegmentSet": lambda xyz: {"start": xyz, "end": -xyz},
}
NAMES = st.sets(st.sampled_from(sorted(FIELDS)), max_size=3)
COUNTS = st.sampled_from([0, 1, 3, 150])
has_sets = precondition(lambda self: self.scene.sets)


class Session(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scene, self.wind, self.serial = mm.Scene(), [0.0, 0.0], 0
        self.model = cube(vertex_hook="position.xz += wind * heat;", uniforms={"wind": self.wind})
        self.wires = [Wire(self.scene), Wire(self.scene)]
        self.rigs = [Rig(None, wire.copy, culling=False) for wire in self.wires]
        self.add(np.random.default_rng(0), 20, {"position"})

    def fields(self, rng, count, names):
        return {name: FIELDS[name](rng, count) for name in sorted(names)}

    def pick(self, rng):
        rocks = self.scene.sets[rng.integers(len(self.scene.sets))]
        share = rng.choice([0.1, 0.7, 1])
        return rocks, rng.permutation(rocks.ids[rng.random(len(rocks)) < share])

    @rule(rng=RANDOM, count=COUNTS, names=NAMES)
    def add(self, rng, count, names):
        model = self.model if rng.random() < 0.5 else cube(color=rng.random(3))
        self.scene.add(model, **self.fields(rng, count, {*names, "attributes"}))

    @has_sets
    @rule(rng=RANDOM)
    def remove_set(self, rng):
        self.scene.remove(self.pick(rng)[0])

    @has_sets
    @rule(rng=RANDOM, count=COUNTS, names=NAMES, keyed=st.booleans())
    def append(self, rng, count, names, keyed):
        self.serial += count
        keys = [("n", n) for n in range(self.serial - count, self.serial)] if keyed else None
        fields = self.fields(rng, count, {*names, "position"})
        rocks = self.pick(rng)[0]
        if own := OWN_FIELDS.get(type(rocks).__name__):
            fields = own(fields["position"])
        if rocks.parent is None:  # A child's rows need the parent's.
            rocks.append(keys=keys, priority=int(rng.choice([0, 0, 0, 2])), **fields)

    @has_sets
    @rule(rng=RANDOM, names=NAMES)
    def update(self, rng, names):
        rocks, ids = self.pick(rng)
        priority = int(rng.choice([0, 0, 0, 1, -1]))
        if hasattr(rocks, "start") and "position" in names:  # That is its start, which aims it.
            names = names - {"rotation", "scale"}
        rocks.update(ids, priority=priority, **self.fields(rng, len(ids), names))

    @has_sets
    @rule(rng=RANDOM, name=st.sampled_from(["position", "color"]))
    def assign_nearly_the_same(self, rng, name):
        rocks = self.pick(rng)[0]
        values = np.array(getattr(rocks, name))
        values[rng.random(len(values)) < 0.1] = rng.integers(2)
        setattr(rocks, name, values)

    @has_sets
    @rule(rng=RANDOM)
    def give_a_matrix(self, rng):
        rocks, ids = self.pick(rng)
        rocks.update(ids[:1], matrix=moved(rng.random()))

    @has_sets
    @rule(rng=RANDOM, reuse_key=st.booleans())
    def remove(self, rng, reuse_key):
        rocks, ids = self.pick(rng)
        keys = [key for key, each in zip(rocks.keys, rocks.ids, strict=True) if key and each in ids]
        rocks.remove(ids)
        if reuse_key and keys and rocks.parent is None and type(rocks) is mm.InstanceSet:
            rocks.append(keys=keys[:1])

    @has_sets
    @rule(rng=RANDOM)
    def change_a_set(self, rng):
        rocks = self.pick(rng)[0]
        rocks.shown, rocks.name = rng.random() < 0.7, f"set {rng.integers(2)}"
        rocks.draw_limit = [None, 2][rng.integers(2)]

    @rule(rng=RANDOM, count=st.sampled_from([1, 20]), kind=st.integers(0, 6))
    def add_a_figure(self, rng, count, kind):
        scene, xyz, more = (
            self.scene,
            rng.normal(0, 9, (count, 3)),
            {"attributes": {"heat": [(0, 0)]}},
        )
        [
            lambda: scene.add_points(xyz, size_px=rng.uniform(1, 5, count), **more),
            lambda: scene.add_points(xyz, radius=0.5, tooltip={"x": xyz[:, 0]}, **more),
            lambda: scene.add_lines(rng.normal(0, 9, (count, 3, 3)), **more),
            lambda: scene.add_arrows(xyz, xyz[::-1], **more),
            lambda: scene.add_segments(xyz, xyz + 1, **more),
            lambda: scene.add(
                [cube(), pane()], position=xyz, mesh=rng.integers(2, size=count), **more
            ),
            lambda: scene.add(FIGURE, position=xyz, clip="wave", phase=rng.random(count), **more),
        ][kind]()

    @has_sets
    @rule(rng=RANDOM, what=st.integers(0, 4))
    def attach_or_animate(self, rng, what):
        (rocks, ids), other = self.pick(rng), self.pick(rng)[0]
        with suppress(ValueError):  # Such as a cycle, or nothing to animate.
            [
                lambda: setattr(rocks, "parent", other),
                lambda: setattr(rocks, "parent", None),
                lambda: rocks.animate(position=rng.normal(0, 9, (3, len(rocks), 3))),
                lambda: rocks.animate(),
                lambda: rocks.update(ids, tooltip=[f"{each:.2f}" for each in rng.random(len(ids))]),
            ][what]()

    @rule(rng=RANDOM)
    def change_the_rest(self, rng):
        scene = self.scene
        for edit in rng.choice(
            [
                lambda: scene.camera.orbit(rng.random(), 0.1),
                lambda: setattr(scene.light, "time_of_day", 24 * rng.random()),
                lambda: setattr(scene, "fog", [None, (1, 90)][rng.integers(2)]),
                lambda: self.wind.__setitem__(0, rng.random()),
                lambda: scene.draw(cube(), position=rng.random((2, 3))),
                lambda: scene.overlay.rect(0, 0, rng.integers(9), 5),
                lambda: scene.colorbar(vmin=0, vmax=1 + rng.random()),
                lambda: scene.remove(scene.grid()),
                lambda: scene.step(0.1),
                contents_of(scene).end_frame,
            ],
            2,
        ):
            edit()

    @rule(which=st.integers(0, 1))
    def send(self, which):
        self.wires[which].send()
        self.wires[which].assert_equal()

    @rule(which=st.integers(0, 1))
    def reconnect(self, which):
        wire = self.wires[which]
        wire.sender.take()  # Lost on the way.
        wire.sender.close()
        wire.sender = Sender(contents_of(self.scene))
        wire.receiver.remove_sets()

    @rule()
    def draw(self):
        self.scene.camera.look_at((0, 0, 0), eye=(0, 0, 90))
        for which, rig in enumerate(self.rigs):
            self.send(which)
            rig.frame()
        assert self.rigs[0].xs() == self.rigs[1].xs()

    def teardown(self):
        self.draw()
        saved = read_archive(write_archive(self.scene, "a").data, "a")
        assert described(saved) == described(self.scene)


TestSession = Session.TestCase
TestSession.settings = settings(
    max_examples=25,
    stateful_step_count=30,
    derandomize=True,
    phases=[Phase.generate],  # Shrinking a failure takes minutes.
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


class LiveSession(Session):
    """The same edits, through a real host to two real sessions."""

    def __init__(self):
        super().__init__()
        self.shown = Shown(self.scene)
        self.pages = [self.shown.open("culling=0&paused=1") for _ in range(2)]

    @rule(which=st.integers(0, 1))
    def send(self, which):
        with self.scene.atomic():  # It ends the frame of any loose calls.
            page = self.pages[which]
        for _ in range(2):
            self.shown.round()
            page.frame()
        ours, theirs = described(self.scene), described(page.scene)
        ours["overlay"] = plain([*contents_of(self.scene).frame.strata])
        assert theirs | {"camera": None} == ours | {"camera": None} and not page.error

    @rule(which=st.integers(0, 1))
    def reconnect(self, which):
        self.shown.round()
        self.pages[which].reconnect()

    @rule()
    def draw(self):
        self.send(0), self.send(1)
        assert len({page.scene.stats.instances_drawn for page in self.pages}) == 1

    def teardown(self):
        try:
            self.draw()
        finally:
            self.shown.close()


@pytest.fixture(autouse=True)
def no_collections(monkeypatch):
    monkeypatch.setattr(gc, "collect", lambda: 0)  # Under pytest it would take most of the time.


TestLiveSession = LiveSession.TestCase
TestLiveSession.settings = settings(TestSession.settings, max_examples=12)
