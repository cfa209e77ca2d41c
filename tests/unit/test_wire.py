"""A sender tells its reader what has changed, and no more."""

import gc

import numpy as np
import pytest
from drawn import Rig, along_x, cube, field, moved
from wire_kit import Wire, everything

import manymesh as mm
from manymesh.formats.cloud import Cloud
from manymesh.formats.opening import TableMark
from manymesh.render.assets.registry import ModelHandle
from manymesh.scene.contents import Contents
from manymesh.scene.feed import Aspect, RowsAdded, RowsWritten
from manymesh.scene.scene import contents_of
from manymesh.scene.sets.figures import FigureSet
from manymesh.scene.sets.surface.part import Still, SurfaceMesh
from manymesh.wire import kinds

JSON_BYTES = 400


def test_the_first_message_is_the_whole_scene_and_the_second_is_nothing():
    wire = Wire(everything())
    assert wire.send()
    wire.assert_equal()
    assert wire.send() == 0


def test_only_the_rows_that_changed_travel():
    wire, xyz = Wire(), field(5000, 100)
    rocks = wire.scene.add(cube(), position=xyz)
    assert wire.send() < 5000 * 24 + 3000  # The other columns are one row each.

    rocks.position[::50, 1] += 0.1
    assert wire.send() < 100 * (24 + 4) + JSON_BYTES
    rocks.position = xyz = xyz.astype(np.float32)
    assert 5000 * 12 < wire.send() < 5000 * 12 + JSON_BYTES
    wire.assert_equal()

    for _ in range(2):
        xyz[::50, 1] += 1
        rocks.position = xyz  # All are assigned, but most as they were.
        assert wire.send() < 100 * (12 + 4) + JSON_BYTES
    rocks.position[7] = 0
    wire.send()
    rocks.position = xyz
    wire.send()
    wire.assert_equal()


def test_a_field_that_is_the_same_for_all_travels_once_and_a_default_never():
    wire = Wire()
    dots = wire.scene.add_points(field(9, 1), color="red", size_px=5)

    def columns_sent(part):
        message = wire.sender.take()
        wire.receiver.apply(wire.receiver.decoder.decode(wire.sender.encode(message)))
        wire.assert_equal()
        blocks = message["sets"][0][part]
        return {name: len(rows) for each in blocks for name, rows in each["columns"].items()}

    assert columns_sent("added") == {"position": 9, "color": 1, "@size_px": 1}
    dots.append(position=field(4, 1))
    assert columns_sent("added") == {"position": 4}
    dots.append(position=field(4, 1), color="white", scale=2)
    assert columns_sent("added") == {"position": 4, "color": 1, "scale": 1}
    dots.append(position=field(4, 1), color="white")
    assert columns_sent("added") == {"position": 4, "scale": 1}
    dots.light = 3, 4
    assert columns_sent("written") == {"light": 1}


def test_many_edits_cost_no_more_than_the_last():
    wire = Wire()
    rocks = wire.scene.add(cube(), position=along_x(range(100)))
    wire.send()
    for step in range(200):
        rocks.position[step % 10, 1] = step
        rocks.remove(rocks.append(position=along_x(range(50))))
        wire.scene.remove(wire.scene.add(cube()))
    assert not wire.sender._backlogs[0]._removed_ids and len(wire.sender._noted_sets) == 1
    assert wire.send() < 10 * 12 + JSON_BYTES
    wire.assert_equal()


def test_a_model_travels_once_and_is_forgotten_when_its_owner_drops_it():
    wire, points = Wire(), field(3000, 1)
    mesh = mm.Mesh(points, np.arange(3000).reshape(-1, 3))
    first = wire.scene.add(mesh)
    assert wire.send() > 3000 * 28
    second = wire.scene.add(mesh, material=mm.Material(color="red"))
    wire.scene.draw(mesh)
    assert wire.send() < 3000
    assert len({each.model.parts[0].mesh for each in wire.copy.sets}) == 1

    wire.scene.remove(first), wire.scene.remove(second), contents_of(wire.scene).end_frame()
    wire.send()
    del mesh, first, second
    gc.collect()
    wire.send()
    assert not wire.receiver.decoder._shared


def test_uniforms_are_edited_in_place_on_both_sides_and_stay_shared():
    wire, wind = Wire(), np.zeros(2)
    swaying = cube(vertex_hook="position.xz += wind;", uniforms={"wind": wind})
    wire.scene.add(swaying)
    wire.scene.add(swaying.with_material(color="red"))
    wire.send()
    table, other = (each.model.materials[0].uniforms for each in wire.copy.sets)
    wind[1] = 3
    assert wire.send() < JSON_BYTES
    assert table is other and table["wind"].tolist() == [0, 3]


def test_a_hook_that_reads_object_uniforms_still_compiles():
    wire = Wire()
    hooked = cube(vertex_hook="position.y += lift;", object_uniforms={"lift": lambda n: n + 2.0})
    wire.scene.add(hooked, position=along_x(range(3)))
    wire.send()
    assert wire.copy.sets[0].model.materials[0].uniforms == {"lift": 2.0}
    assert Rig(scene=wire.copy).frame().instances_drawn == 3


def test_priorities_reach_the_other_sides_budget():
    class Listener(list):
        def note(self, change):
            if isinstance(change, RowsWritten | RowsAdded):
                self.append((np.arange(9)[change.cells].tolist(), change.priority))

    wire, heard = Wire(), Listener()
    rocks = wire.scene.add(cube(), position=along_x(range(4)))
    wire.send()
    contents_of(wire.copy).follow(heard)
    rocks.update(rocks.ids[[0, 3]], position=(1, 2, 3), priority=5)
    rocks.update(rocks.ids[1], position=(3, 2, 1), priority=-1)
    rocks.append(), rocks.append(priority=2)
    wire.send()
    assert heard == [([1], -1), ([0, 3], 5), ([4], 0), ([5], 2)]


def test_a_set_that_is_given_a_matrix_brings_all_of_its_rows_along():
    wire = Wire()
    rocks = wire.scene.add(cube(), position=along_x(range(3)))
    wire.send()
    rocks.scale[0] = 2
    rocks.update(rocks.ids[2], matrix=moved(9))
    wire.send()
    wire.assert_equal()


def test_draws_and_overlay_that_arrive_last_until_others_do():
    wire = Wire()
    wire.scene.draw(cube(), position=along_x([1, 2]))
    wire.scene.overlay.rect(0, 0, 5, 5)
    wire.send()
    rig = Rig(scene=wire.copy)
    for _ in range(3):
        wire.copy.step(0.1)
        assert len(contents_of(wire.copy).overlay.strata) == 1
        rig.frame()
        assert rig.xs() == [1, 2]
    contents_of(wire.scene).end_frame()
    wire.send()
    assert rig.frame().draw_calls == Rig().frame().draw_calls


def test_nothing_has_been_added_that_wire_kinds_does_not_know():
    """If this fails, see "The wire" in docs/architecture.md."""

    def family(cls):
        own = [each for each in cls.__subclasses__() if each.__module__.startswith("manymesh.")]
        return {cls}.union(*map(family, own))

    listed = {kind.cls for kind in kinds.KINDS.values()} | {*kinds.SET_KINDS.values()}
    ours = [cls for cls in listed if cls.__module__.startswith("manymesh.")]
    as_their_bases = {ModelHandle, TableMark, Cloud, Still}
    others = {FigureSet, SurfaceMesh}  # Only a base; and made again from its surface.
    assert set().union(*map(family, ours)) - listed == as_their_bases | others
    # A reader derives the keys from the sets' colourings.
    assert {part.aspect for part in kinds.SCENE_PARTS.values()} == {*Aspect} - {Aspect.KEYS}
    sent = {
        "camera",
        "light",
        "effects",
        "time",
        "members",
        "queued",
        "skipped",
        "overlay",
        "guides",
        "cuts",
        "planes",
    }
    stays = {
        "time_was_set",
        "is_rehearsing",
        "feed",
        "passes",
        "callbacks",
        "keeper",
        "stats",
        "number_of",
        "next_number",
        "unread",  # The rest of a file that is being opened.
        "keys",  # The other side works them out.
    }
    held = vars(Contents("y", None))
    assert {name for name in held if not name.startswith("_")} == sent | stays


def test_a_value_of_ours_that_is_not_listed_says_where_to_list_it():
    wire = Wire()
    wire.scene.add(cube(), keys=[mm.Range(1, 0, 2)])
    with pytest.raises(TypeError, match=r"a Range cannot be sent until wire/format\.py has it"):
        wire.send()
