"""What the renderer makes of track and trains: paths, draws and uploads."""

import numpy as np
import pytest
from rail_kit import model, oval

import manymesh as mm
from manymesh import rail
from manymesh.rail import stock

GLASS = mm.Material("glass", color=(0, 0, 1, 0.5), alpha_mode="blend")


def renderer(**options):
    return mm.Renderer(mm.testing.MockGL(), size=(320, 180), culling=False, **options)


def run_stock(count, cars=8):
    scene = mm.Scene()
    train = [stock.cab(), *[stock.coach()] * (cars - 2), stock.cab().turned()]
    trains = rail.Trains(scene, oval(scene, straight=20_000), [train] * count, color="red")
    trains.draw(np.arange(count) * 200.0, doors=np.linspace(0, 1, count))
    return scene, trains


@pytest.mark.parametrize("count", [1, 200])
def test_any_number_of_trains_takes_one_draw_per_prepared_pair(count):
    scene, trains = run_stock(count)
    pairs = [(part.mesh, part.material) for each in trains.models for part in each.parts]

    stats = renderer().render(scene)

    assert len(set(pairs)) == len(pairs) == 12
    assert stats.draw_calls == 12
    # Per car: 4 saloon parts, 8 door leaves, 2 bogies and 4 wheelsets. Per cab: 4 more.
    assert stats.instances_drawn == count * (8 * 18 + 2 * 4)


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
    assert (stats.draw_calls, stats.instances_drawn) == (3 + 5, 25)


def test_a_translucent_rail_style_is_sorted_while_the_rails_stay_instanced():
    scene, drawing = mm.Scene(), renderer()
    styles = [rail.RailStyle(model("rail"), 1), rail.RailStyle(model("screen", material=GLASS), 2)]
    rail.Track(scene, [rail.Line(40)], styles)

    stats = drawing.render(scene)

    paths = {row.group: row.path for row in drawing.explain()}
    assert paths == {"rail": mm.DrawPath.INSTANCED, "screen": mm.DrawPath.SORTED}
    assert (stats.draw_calls, stats.instances_drawn) == (2, 60)
