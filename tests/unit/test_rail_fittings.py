"""Gangways, barriers, displays and timed parts, from a pack's fields to the queued matrices."""

import numpy as np
import pytest
from mtr_kit import (
    BOGIE,
    PROPERTIES,
    clean_files,
    cube,
    model_entry,
    opened,
    part,
    project,
    vehicle,
)
from rail_kit import RecordingScene, model, queued_values

import manymesh as mm
from manymesh import rail
from manymesh.rail.fittings import DisplayStyle
from manymesh.rail.signage import marks, text_of

SIGN = "assets/demo/car/sign.json"
ROUTE = rail.Route("中環|Central", number="42", station="金鐘|Admiralty", color="red")


def linked_car(name="gangway", faces=("OuterSide",), **changes):
    files = clean_files()
    sizes = {"Width": 1.5, "Height": 2, "YOffset": 1, "ZOffset": 0.5}
    files[PROPERTIES] |= {name + key: value for key, value in sizes.items()}
    files[PROPERTIES] |= {f"{name}{face}Resource": "demo:car/paint.png" for face in faces}
    vehicle(files).update({f"has{name.title()}{end}": True for end in (1, 2)} | changes)
    return opened(files).vehicles["tram"]


def triangles(trains, name="gangway", pieces=None):
    """(N, 3 corners, 3) in the world, and the cars' matrices, with the head at 50 m."""
    scene = RecordingScene()
    fleet = rail.Trains(scene, rail.Track(scene, pieces or [rail.Line(60)]), trains)
    fleet.draw(50)
    matrices = np.reshape(scene.matrices.get(name, []), (-1, 4, 4))
    corners = matrices @ np.array([(0, 0, 0, 1), (1, 0, 0, 1), (0, 1, 0, 1)]).T
    return corners[:, :3].swapaxes(1, 2), fleet.matrices(50)[0]


@pytest.mark.parametrize("name", ["gangway", "barrier"])
@pytest.mark.parametrize(
    ("face", "count", "normal"),
    [
        ("OuterSide", 4, None),
        ("InnerSide", 4, None),
        ("OuterTop", 2, 1),
        ("InnerTop", 2, -1),
        ("OuterBottom", 2, -1),
        ("InnerBottom", 2, 1),
    ],
)
def test_each_face_spans_the_gap_and_faces_its_way(name, face, count, normal):
    corners, _ = triangles([[linked_car(name, [face])] * 2], name)
    crosses = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert len(corners) == count
    assert (corners[..., 2].min(), corners[..., 2].max()) == pytest.approx((39.5, 40.5))
    if normal is None:
        outwards = crosses[:, 0] * np.sign(corners[:, 0, 0])
        assert outwards == pytest.approx([2 if face == "OuterSide" else -2] * 4)
    else:
        assert crosses[:, 1] == pytest.approx([1.5 * normal] * 2)
        assert corners[..., 1] == pytest.approx(3 if face.endswith("Top") else 1, abs=0.01)


@pytest.mark.parametrize("turned", [False, True])
def test_on_a_curve_every_corner_stays_on_its_car(turned):
    car = linked_car()
    train = [car, car.turned() if turned else car]
    corners, cars = triangles([train], pieces=[rail.Arc(25, 200, rise=6)])
    points = np.column_stack([corners.reshape(-1, 3), np.ones(12)])
    front, rear = (points @ np.linalg.inv(each).T for each in cars)
    on_front, on_rear = np.isclose(front[:, 2], -4.5), np.isclose(abs(rear[:, 2]), 4.5)
    assert (on_front != on_rear).all() and on_front.sum() == 6
    assert abs(np.where(on_front, front[:, 0], rear[:, 0])) == pytest.approx(0.75)
    assert np.ptp(corners, axis=1)[:, [0, 2]].max() < 1.4  # No panel crosses to the other side.


def test_a_link_needs_both_ends_and_one_train():
    both, cab = linked_car(), linked_car(hasGangway1=False)
    assert len(triangles([[cab, both, cab.turned()]])[0]) == 8
    assert len(triangles([[both, cab]])[0]) == 0
    assert len(triangles([[both], [both]])[0]) == 0


def test_a_dark_image_stands_in_for_the_games_own():
    files = clean_files()
    files[PROPERTIES]["gangwayOuterTopResource"] = "mtr:textures/gangway/sp1900_exterior.png"
    vehicle(files)["hasGangway1"] = True
    (material,) = opened(files).vehicles["tram"].links[0].materials.values()
    assert material.texture.pixels[..., :3].max() < 80


def signed_car(rotation=(0, 0, 0), **changes):
    files = clean_files()
    sign = cube("a", (-16, 16, -80), (16, 24, -80), rotation=list(rotation), mirror_uv=True)
    files["assets/demo/car/sign.bbmodel"] = project([sign], [{"name": "sign", "children": ["a"]}])
    files[SIGN] = {"modelYOffset": 1, "parts": [part("sign", type="DISPLAY", **changes)]}
    vehicle(files)["models"].append(model_entry("demo:car/sign.bbmodel", "demo:car/sign.json"))
    pack = opened(files)
    assert pack.problems == ()
    return pack.vehicles["tram"]


class TextScene(RecordingScene):
    def draw(self, model, **fields):
        super().draw(model, **fields)
        if text := getattr(model.materials[0].texture, "text", None):
            self.texts[text] = len(fields["matrix"])


def shown(trains, **state):
    scene = TextScene()
    scene.texts = {}
    rail.Trains(scene, rail.Track(scene, [rail.Line(60)]), trains).draw(50, **state)
    return scene


@pytest.mark.parametrize(("rotation", "ahead"), [((0, 0, 0), 1), ((0, 180, 0), -1)])
def test_text_lies_on_the_cubes_north_face_and_reads_from_outside(rotation, ahead):
    car = signed_car(rotation, displayXPadding=1, displayYPadding=2)
    scene = shown([[car]], route=rail.Route("W" * 40))
    (matrix,) = scene.matrices["sign"]
    top_left, bottom_right = (matrix @ corner for corner in ((0, 0, 0, 1), (1, -1, 0, 1)))
    z = 45 + ahead * 5.003125
    assert top_left[:3] == pytest.approx((-ahead * 15 / 16, 2.375, z))
    assert bottom_right[:3] == pytest.approx((ahead * 15 / 16, 2.125, z))
    assert np.linalg.det(matrix) > 0


def test_each_train_shows_its_own_route_and_one_at_its_depot_the_default():
    trains = [[signed_car(displayDefaultText="Depot")] * 2] * 4
    routes = [rail.Route("A"), rail.Route("B"), rail.Route("A"), rail.Route("C")]
    scene = shown(trains, route=routes, at_depot=[False, False, False, True])
    assert scene.texts == {"A": 4, "B": 2, "Depot": 2}
    assert shown(trains).texts == {"Depot": 8}
    with pytest.raises(ValueError, match="route must be a Route"):
        shown(trains, route="Central")


def test_a_layout_is_kept_only_while_route_and_time_allow():
    scene, car = TextScene(), signed_car(displayOptions=["CYCLE_LANGUAGES"])
    trains = rail.Trains(scene, rail.Track(scene, [rail.Line(60)]), [[car]])
    for route, time, text in ((ROUTE, 0, "中環"), (ROUTE, 1, "Central"), (rail.Route("B"), 1, "B")):
        scene.texts = {}
        trains.draw(50, route=route, time=time)
        assert scene.texts == {text: 1}


def test_a_display_obeys_its_condition():
    trains = [[signed_car(condition="DOORS_OPENED")]]
    assert shown(trains, route=ROUTE).skipped["tram/sign"] is mm.Reason.CONDITION_FALSE
    assert shown(trains, route=ROUTE, doors=1).texts == {"中環": 1, "Central": 1}


@pytest.mark.parametrize(
    ("kind", "options", "at_platform", "text"),
    [
        ("DESTINATION", ("UPPER_CASE", "SINGLE_LINE"), False, "中環 CENTRAL"),
        ("DESTINATION", ("SPACE_CJK",), False, "中 環|Central"),
        ("DESTINATION", ("CYCLE_LANGUAGES",), False, "Central"),
        ("ROUTE_NUMBER", (), False, "42"),
        ("DEPARTURE_INDEX", (), False, "001"),
        ("NEXT_STATION", (), False, "金鐘|Admiralty"),
        ("NEXT_STATION_MTR", (), False, "下一站：金鐘|Next station: Admiralty"),
        ("NEXT_STATION_KCR", (), True, "金鐘|Admiralty"),
    ],
)
def test_what_a_display_says(kind, options, at_platform, text):
    assert text_of(DisplayStyle(kind, options, digits=3), ROUTE, at_platform, time=1.5) == text


def test_lines_share_the_height_by_their_script_and_keep_their_alignment():
    options = ("ALIGN_LEFT_CJK", "ALIGN_RIGHT", "ALIGN_BOTTOM")
    style = DisplayStyle(options=options, cjk_scale=2, cjk_color=(1, 1, 1, 1), max_line_height=0.2)
    cjk, latin = marks(style, (4, 1), ROUTE, False, 0)
    assert (cjk.left, cjk.top, cjk.height) == pytest.approx((0, 0.4, 0.4))
    assert (latin.left + latin.width, latin.top, latin.height) == pytest.approx((4, 0.8, 0.2))
    assert (cjk.color, latin.color) == (style.cjk_color, style.color)


def test_scrolling_text_moves_left_within_its_panel_at_one_size():
    style = DisplayStyle(options=("SCROLL_NORMAL",))
    laid = [marks(style, (1, 0.25), ROUTE, False, t) for t in np.arange(0, 4, 0.1)]
    seen = [each[0] for each in laid if each]
    assert all(0 <= each.left <= each.left + each.width <= 1 + 1e-9 for each in seen)
    assert np.ptp([each.width / np.ptp(each.window) for each in seen]) < 1e-6
    assert seen[0].window[0] == 0 < seen[1].window[0] < seen[2].window[0]


def test_seven_segments_fill_the_panel_with_zeros_in_front_and_a_route_has_a_colour():
    digits = marks(DisplayStyle("ROUTE_NUMBER", ("SEVEN_SEGMENT",)), (3, 1), ROUTE, False, 0)
    assert np.bincount([int(each.left) for each in digits]).tolist() == [6, 4, 5]  # 042
    (disc,) = marks(DisplayStyle("ROUTE_COLOR_ROUNDED"), (1, 1), ROUTE, False, 0)
    assert (disc.shape, disc.color) == ("disc", (1, 0, 0, 1))


def test_a_display_on_a_bogie_is_not_drawn_and_says_so():
    files = clean_files()
    files[BOGIE.replace("bbmodel", "json")]["parts"][0]["type"] = "DISPLAY"
    assert "only on the body" in opened(files).vehicles.parts("tram")[-1].not_drawn


@pytest.mark.parametrize(
    ("fields", "state", "is_shown"),
    [
        ({"flashOffTime": 200, "flashOnTime": 300}, {"time": 1.1}, False),
        ({"flashOffTime": 200, "flashOnTime": 300}, {"time": 1.3}, True),
        ({"renderUntilOpeningDoorTime": 1000}, {"doors": 0.3}, True),
        ({"renderUntilOpeningDoorTime": 1000}, {"doors": 0.4}, False),
        ({"renderUntilOpeningDoorTime": 1000}, {"doors": 0.4, "opening": False}, True),
        ({"renderFromClosingDoorTime": 3000, "renderUntilClosingDoorTime": 1000},
         {"doors": 0.5, "opening": False}, True),
        ({"renderFromClosingDoorTime": 1000, "renderUntilClosingDoorTime": 3000},
         {"doors": 1, "opening": False}, False),
    ],
)  # fmt: skip
def test_flash_and_door_times(fields, state, is_shown):
    files = clean_files()
    files[PROPERTIES]["parts"][1] |= fields
    pack = opened(files)
    scene = shown([[pack.vehicles["tram"]]], **state)
    assert ("door" in scene.matrices, "body" in scene.matrices) == (is_shown, True)
    assert pack.problems == ()


@pytest.mark.parametrize("shader_motion", [False, True])
def test_a_timing_narrows_its_condition_train_by_train(shader_motion):
    timing = rail.Timing(opening=(1, 2))
    lamp = rail.CarPart(model("lamp"), condition="at_depot", timing=timing)
    scene, trains = RecordingScene(), [[rail.Car([lamp], 10)]] * 3
    fleet = rail.Trains(
        scene, rail.Track(scene, [rail.Line(60)]), trains, shader_motion=shader_motion
    )
    fleet.draw([10, 20, 30], doors=[0.5, 0.5, 0.1], at_depot=[False, True, True])
    assert [each[11] for each in queued_values(scene)["lamp"]] == [15]
    with pytest.raises(ValueError, match="flash must be"):
        rail.Timing(flash=(0, 0))


def test_text_too_wide_for_a_texture_is_drawn_smaller_and_survives_a_lost_context():
    gl, scene = mm.testing.MockGL(), mm.Scene()
    renderer = mm.Renderer(gl)
    trains = rail.Trains(scene, rail.Track(scene, [rail.Line(60)]), [[signed_car()]])
    scene.camera.look_at((0, 2, 50), eye=(0, 2, 55))
    for _ in range(2):
        trains.draw(50, route=rail.Route("環" * 200))
        stats = renderer.render(scene)
        assert [str(each.path) for each in renderer.explain() if each.group == "sign"] == [
            "instanced"
        ]
        assert not renderer.problems and stats.draw_calls
        gl.lose_context()
        gl.restore_context()
