"""Random edits and budgets against plain dictionaries, by the bytes that GL would draw."""

import sys
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

sys.path.insert(0, str(Path(__file__).parents[1] / "unit"))
from drawn import Rig, cube, moved

from manymesh.scene.sets.store import FIRST_ID

SEEDS = st.integers(0, 2**32 - 1)


class Edits(RuleBasedStateMachine):
    @initialize(culling=st.booleans())
    def start(self, culling):
        self.rig = Rig(eye=(0, 0, 4000), culling=culling)
        # Sorted instances carry their serial number only if a hook reads it.
        model = cube(vertex_hook="position.y += float(gl_InstanceID);")
        self.rocks = self.rig.scene.add(model, position=np.zeros((0, 3)))
        self.rig.frame()
        self.latest = {}  # Id -> x, scale, red, alpha.
        self.on_gpu = {}
        self.hidden, self.unseen = set(), set()

    def values(self, rng, count):
        choices = range(-900, 900), (1, 2, -1), range(256), (255, 255, 255, 128)
        return np.stack([rng.choice(each, count) for each in choices], axis=1)

    def some_ids(self, rng):
        ids = self.rocks.ids
        return rng.choice(ids, rng.integers(len(ids) + 1)) if len(ids) else ids

    @rule(seed=SEEDS, count=st.sampled_from([0, 1, 5, 40, 2100]))
    def append(self, seed, count):
        values = self.values(np.random.default_rng(seed), count)
        ids = self.rocks.append(**fields(values))
        self.latest |= dict(zip(ids.tolist(), map(tuple, values.tolist()), strict=True))

    @rule(seed=SEEDS, names=st.sets(st.sampled_from(["position", "scale", "color"])))
    def update(self, seed, names):
        rng = np.random.default_rng(seed)
        ids = self.some_ids(rng)
        values = self.values(rng, len(ids))
        given = {name: value for name, value in fields(values).items() if name in names}
        self.rocks.update(ids, priority=int(rng.integers(-2, 3)), **given)
        changes = [name in names for name in ("position", "scale", "color", "color")]
        for each, row in zip(ids.tolist(), values, strict=True):
            self.latest[each] = tuple(np.where(changes, row, self.latest[each]).tolist())

    @rule(x=st.integers(-900, 900))
    def set_a_matrix(self, x):
        for each in self.rocks.ids[:1].tolist():
            self.rocks.update(each, matrix=moved(x))
            self.latest[each] = (x, 1, *self.latest[each][2:])

    @rule(seed=SEEDS)
    def remove(self, seed):
        ids = self.some_ids(np.random.default_rng(seed))
        self.rocks.remove(ids)
        for each in set(ids.tolist()):
            del self.latest[each]

    @rule(seed=SEEDS, visible=st.booleans())
    def show_or_hide(self, seed, visible):
        ids = self.some_ids(np.random.default_rng(seed))
        self.rocks.visible[ids] = visible
        self.hidden = (
            self.hidden - set(ids.tolist()) if visible else self.hidden | set(ids.tolist())
        )

    @rule()
    def lose_the_context(self):
        self.rig.gl.lose_context()
        self.rig.gl.restore_context()
        self.rig.renderer.handle(self.rocks.model)  # Its mesh is not instance data.

    @rule(budget=st.sampled_from([None, 100, 500, 4000, 60_000]))
    def frame(self, budget):
        rig = self.rig
        rig.renderer.upload_budget = budget
        stats = rig.frame()
        received_bytes = rig.gl.buffer_bytes_received + rig.gl.texture_bytes_received
        assert stats.uploaded_bytes + stats.exempt_bytes == received_bytes
        assert budget is None or stats.uploaded_bytes <= budget

        drawn = [row for each in rig.shown for row in rows(each)]
        assert len(drawn) == len(dict(drawn)) == stats.instances_drawn
        visible = self.latest.keys() - self.hidden
        assert self.on_gpu.keys() & visible <= dict(drawn).keys() <= visible
        behind = len(visible) - len(drawn)
        for each, values in drawn:
            # All of the latest values or none of them; unknown only while it was hidden.
            assert values in (self.latest[each], self.on_gpu.get(each)) or each in self.unseen
            behind += values != self.latest[each]
        assert behind <= stats.pending <= len(self.latest)
        assert budget is not None or stats.pending == 0
        self.on_gpu, self.unseen = dict(drawn), set(self.hidden)
        assert self.rocks.ids.tolist() == list(self.latest)

    def teardown(self):
        if hasattr(self, "rig"):
            self.frame(None)


def fields(values):
    x, scale, red, alpha = values.T
    color = np.stack([red, 0 * red, 0 * red, alpha], axis=1) / 255
    return {"position": np.outer(x, (1, 0, 0)), "scale": scale[:, None], "color": color}


def rows(shown):
    x, scale = np.rint(shown.position[:, 0]), np.rint(np.cbrt(np.linalg.det(shown.matrix)))
    assert ((scale < 0) == shown.clockwise).all()
    assert ((shown.color[:, 3] < 255) == shown.blended).all()
    values = np.column_stack([x, scale, shown.color[:, [0, 3]]]).astype(int).tolist()
    return zip((shown.serial + FIRST_ID).tolist(), map(tuple, values), strict=True)


TestEdits = Edits.TestCase
TestEdits.settings = settings(
    max_examples=25,
    stateful_step_count=20,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
