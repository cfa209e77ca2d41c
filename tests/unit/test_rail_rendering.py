"""What the renderer makes of track and trains: paths, draws and uploads."""

import numpy as np
import pytest
from rail_kit import assert_same_rows, model, oval, queued_values
from wire_kit import Wire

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
@pytest.mark.parametrize("shader_motion", [False, True])
def test_any_number_of_trains_takes_one_draw_per_prepared_pair(count, shader_motion):
    scene, trains = run_stock(count, shader_motion)
    pairs = [(part.mesh, part.material) for each in trains.models for part in each.parts]

    stats = renderer().render(scene)

    assert len(set(pairs)) == len(pairs) == 12
    assert stats.draw_calls == 12
    # Per car: 4 saloon parts, 8 door leaves, 2 bogies and 4 wheelsets. Per cab: 4 more.
    assert stats.draws_without_instancing == count * (8 * 18 + 2 * 4)


def test_parts_that_ride_together_send_their_matrix_once():
    scene = mm.Scene()
    car = rail.Car([model("body", "roof"), rail.CarPart(model("seat"), at=np.eye(3))], 10)
    rail.Trains(scene, oval(scene), [[car] * 5] * 8).draw(np.arange(8) * 60)

    stats = renderer().render(scene)

    assert stats.draw_calls == 2  # The body and the roof have one material, and merge.
    assert stats.exempt_bytes == 40 * (12 + 36 + 4)  # Positions, matrices and tags.


def test_a_large_fleet_sends_a_few_numbers_for_each_train_and_matrices_only_for_its_glass():
    (scene, trains), drawing = run_stock(30, None), renderer()
    first = drawing.render(scene)
    trains.draw(np.arange(30) * 200.0 + 1, doors=np.linspace(0, 0.5, 30))

    stats = drawing.render(scene)

    assert first.triangles == renderer().render(run_stock(30, False)[0]).triangles
    assert 0 < stats.exempt_bytes - 30 * 8 * 72 <= 30 * 48


def odd_fleet(scene, shader_motion, cars=3):
    """Every kind of motion and placement, on a closed track and on an open one."""
    turning = rail.Keyframes(
        [1, 2, 5], rotation=[(0, 0, 0, 1), (0, 1, 0, 1), (1, 0, 0, 0.2)], pivot=(0, 1, 0)
    )
    lift = rail.Keyframes([0, 1], position=[(1, 0, 0), (1, 2, 0)], driver="doors")
    doors = [rail.Door(n + 1, 0.1, curve) for n, curve in enumerate(rail.DoorCurve)]
    parts = [
        rail.CarPart(model("body"), livery=True, placements=[np.eye(4), np.diag([-1, 2, 1, 1])]),
        rail.CarPart(model("pane", x=1, material=GLASS), motion=rail.Door(1)),
        rail.CarPart(model("both sides", x=-0.25), motion=rail.Door(1)),
        rail.CarPart(model("vane"), at=[(0, 2, 1), (0, 2, -3)], motion=turning),
        rail.CarPart(model("lift"), motion=lift, condition="doors_opened", livery=True),
        *(
            rail.CarPart(model(f"leaf {n}", x=1), at=(0, 0, n), flipped=(0, 0, 1), motion=door)
            for n, door in enumerate(doors)
        ),
    ]
    wheels = rail.CarPart(model("wheel"), at=(0, 0, 1), flipped=(0, 0, -1), motion=rail.Wheel(0.4))
    car = rail.Car(parts, 10, bogies=(-4, 3), bogie_parts=wheels)
    short = rail.Car(parts[:2], 3, bogies=(1, 1), bogie_parts=wheels)
    tracks = [oval(scene), rail.Track(scene, [rail.Arc(30, 70, rise=3)], start=(9e5, 0, 0))] * 2
    train = [car.turned(), short, *[car] * (cars - 2)]
    colors = ["red", "green", "blue", "white"]
    return rail.Trains(scene, tracks, [train] * 4, color=colors, shader_motion=shader_motion)


def test_what_the_shader_moves_has_the_same_poses_when_they_are_asked_for():
    found = []
    for shader_motion in False, True:
        scene = mm.Scene()
        odd_fleet(scene, shader_motion).draw(
            [7, 12, -1e5, 50],
            doors=[(0, 0), (0.12, 0.7), (1, 0.33), (0.4, 0.4)],
            opening=[True, False, True, False],
            light=np.arange(24).reshape(12, 2) % 16,
            time=7.3,
        )
        found.append(queued_values(scene))

    assert found[0].keys() == found[1].keys()
    for group, values in found[0].items():
        assert_same_rows(found[1][group], values, within=2e-3)


def test_a_livery_and_many_door_motions_work_at_any_size_of_fleet():
    scene = mm.Scene()
    odd_fleet(scene, None, cars=50).draw(100, doors=0.5)

    assert renderer().render(scene).instances_drawn > 200 * 24


def test_only_the_trains_in_view_are_drawn_and_a_pick_finds_an_open_door():
    scene, drawing = mm.Scene(), mm.Renderer(mm.testing.MockGL(), size=(100, 100))
    car = rail.Car(rail.CarPart(model("leaf", x=1), motion=rail.Door(3)), 10)
    track = rail.Track(scene, [rail.Line(5000)])
    trains = rail.Trains(scene, track, [[car]] * 10, shader_motion=True)
    scene.camera.look_at((1.1, 0.3, 998.15), eye=(1.1, -5, 1008))

    def frame(doors):
        trains.draw(1000 + np.arange(10) * 400, doors=doors)
        return drawing.render(scene), drawing.pick(50, 50)

    (stats, missed), (_, hit) = frame(0), frame(1)

    assert stats.instances_drawn == 1 and missed is None
    assert drawing.explain(hit).matrix[2, 3] == pytest.approx(998)
    track.replace(0, [rail.Line(100), rail.Arc(100, 90), rail.Line(5000)])
    assert frame(1)[1] is None


def test_a_fleet_that_the_shader_moves_crosses_the_wire():
    wire = Wire()
    odd_fleet(wire.scene, True).draw(30, doors=0.5)

    wire.send()

    assert_same_rows(queued_values(wire.copy)["vane"], queued_values(wire.scene)["vane"], 1e-9)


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
