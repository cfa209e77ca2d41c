"""What the renderer makes of track and trains: paths, draws and uploads."""

import numpy as np
import pytest
from rail_kit import RecordingScene, model, oval

import manymesh as mm
from manymesh import rail
from manymesh.rail import stock

GLASS = mm.Material("glass", color=(0, 0, 1, 0.5), alpha_mode="blend")


def renderer(**options):
    return mm.Renderer(mm.testing.MockGL(), size=(320, 180), culling=False, **options)


def run_stock(count, shader_motion, cars=8):
    scene = mm.Scene()
    train = [stock.cab(), *[stock.coach()] * (cars - 2), stock.cab().turned()]
    trains = rail.Trains(
        scene,
        oval(scene, straight=20_000),
        [train] * count,
        color="red",
        shader_motion=shader_motion,
    )
    trains.draw(np.arange(count) * 200.0, doors=np.linspace(0, 1, count))
    return scene, trains


@pytest.mark.parametrize("count", [1, 200])
@pytest.mark.parametrize(("shader_motion", "draws"), [(False, 12), (True, 15)])
def test_any_number_of_trains_takes_one_draw_per_prepared_pair(count, shader_motion, draws):
    scene, trains = run_stock(count, shader_motion)
    pairs = [(part.mesh, part.material) for each in trains.models for part in each.parts]

    stats = renderer().render(scene)

    assert len(set(pairs)) == len(pairs) == draws
    assert stats.draw_calls == draws
    # Per car: 4 saloon parts, 8 door leaves, 2 bogies and 4 wheelsets. Per cab: 4 more.
    assert stats.draws_without_instancing == count * (8 * 18 + 2 * 4)


def test_parts_that_ride_together_send_their_matrix_once():
    scene = mm.Scene()
    car = rail.Car([model("body", "roof"), rail.CarPart(model("seat"), at=np.eye(3))], 10)
    rail.Trains(scene, oval(scene), [[car] * 5] * 8).draw(np.arange(8) * 60)

    stats = renderer().render(scene)

    assert stats.draw_calls == 2  # The body and the roof have one material, and merge.
    assert stats.exempt_bytes == 40 * 72


def test_a_large_fleet_sends_no_matrices_for_doors_and_wheels():
    plain, automatic = (renderer().render(run_stock(30, mode)[0]) for mode in (False, None))

    assert automatic.triangles == plain.triangles
    assert automatic.exempt_bytes < 0.45 * plain.exempt_bytes


def test_what_a_hook_cannot_move_keeps_its_matrices():
    scene = RecordingScene()
    parts = [
        rail.CarPart(model("pane", x=1, material=GLASS), motion=rail.Door(1)),
        rail.CarPart(model("both sides", x=-0.25), motion=rail.Door(1)),
        *(rail.CarPart(model(f"leaf {n}", x=1), motion=rail.Door(n)) for n in range(1, 6)),
    ]
    track = rail.Track(scene, [rail.Line(50)])
    rail.Trains(scene, track, [[rail.Car(parts, 10)]], shader_motion=True).draw(5, doors=1)

    travel = {group: round(matrices[0][2, 3]) for group, matrices in scene.matrices.items()}
    assert travel == {"pane": 1, "both sides": 1, "leaf 5": 5} | {
        f"leaf {n}": 0 for n in (1, 2, 3, 4)
    }


def test_a_hook_is_sent_the_shift_of_its_keyframes():
    scene, lift = RecordingScene(), rail.Keyframes([0, 4], position=[(1, 0, 0), (1, 2, 0)])
    car = rail.Car(rail.CarPart(model("lift"), motion=lift), 10)
    rail.Trains(scene, oval(scene), [[car, car.turned()]], shader_motion=True).draw(50, time=1)

    (shifts,) = scene.fields["lift"]["attributes"].values()
    assert shifts.tolist() == [[1, 0.5, 0]] * 2


def test_a_car_with_one_part_of_each_path():
    scene, drawing = mm.Scene(), renderer()
    kit = model("body", "door", "window", "sign")
    numbered = mm.Material(color_hook="color.rgb *= shade;", object_uniforms={"shade": float})
    parts = [
        rail.CarPart(kit, ["body", "spoiler"]),
        rail.CarPart(kit, "door", at=(1, 0, 0), flipped=(-1, 0, 0), motion=rail.Door(1)),
        rail.CarPart(kit, "window", stage="interior_translucent"),
        rail.CarPart(kit, "sign", material=numbered),
    ]
    trains = rail.Trains(scene, oval(scene), [[rail.Car(parts, 10, name="tram")] * 5])
    trains.draw(80, doors=0.3)

    stats = drawing.render(scene)

    paths = {row.group or row.name: (row.path, row.reason) for row in drawing.explain()}
    assert paths == {
        "body": (mm.DrawPath.INSTANCED, mm.Reason.FAST_PATH),
        "door": (mm.DrawPath.INSTANCED, mm.Reason.FAST_PATH),
        "window": (mm.DrawPath.SORTED, mm.Reason.TRANSLUCENT_MATERIAL),
        "sign": (mm.DrawPath.PER_OBJECT, mm.Reason.OBJECT_UNIFORMS),
        "tram/spoiler": (mm.DrawPath.SKIPPED, mm.Reason.MISSING_GROUP),
    }
    assert (stats.draw_calls, stats.draws_without_instancing) == (3 + 5, 25)


def test_a_translucent_rail_style_is_sorted_while_the_rails_stay_instanced():
    scene, drawing = mm.Scene(), renderer()
    styles = [rail.RailStyle(model("rail"), 1), rail.RailStyle(model("screen", material=GLASS), 2)]
    rail.Track(scene, [rail.Line(40)], styles)

    stats = drawing.render(scene)

    paths = {row.group: row.path for row in drawing.explain()}
    assert paths == {"rail": mm.DrawPath.INSTANCED, "screen": mm.DrawPath.SORTED}
    assert (stats.draw_calls, stats.instances_drawn) == (2, 60)
