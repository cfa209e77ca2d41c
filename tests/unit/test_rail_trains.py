import math
import sys

import numpy as np
import pytest
from rail_kit import RecordingScene, assert_same_matrices, model, oval, rotation, translation

import manymesh as mm
from manymesh import rail

HALF_TURN = rotation("y", math.pi)


@pytest.fixture
def scene():
    return RecordingScene()


def mtr_pose(centre, first, second):
    x, y, z = second - first
    yaw, pitch = math.atan2(x, z) + math.pi, math.atan2(y, math.hypot(x, z))
    return translation(*centre) @ rotation("y", yaw) @ rotation("x", pitch)


def test_bogies_stay_on_the_rails_through_curves_and_gradients(scene):
    track = oval(scene)
    car = rail.Car(model("body"), 20, bogies=(-7, 7), padding=(0.5, 0.5))
    trains = rail.Trains(scene, track, [[car] * 3])
    behind_head = np.array([3, 17, 24, 38, 45, 59])

    for head in np.linspace(-track.length, 2 * track.length, 500):
        bodies, bogies = trains.matrices(head)
        along, bogies = head - behind_head, bogies.reshape(6, 4, 4)
        for axle in (-1, 1):
            wheels = (bogies @ (0, 0, axle, 1))[:, :3]
            assert np.abs(wheels - track.position(along + axle)).max() < 0.001
        # The body's pivots sit on the bogies, but for the chord being shorter than the arc.
        pivots = np.stack([bodies @ (0, 0, z, 1) for z in (7, -7)], axis=1).reshape(6, 4)
        assert np.abs(pivots - bogies[:, :, 3]).max() < 0.02


@pytest.mark.parametrize("bogies", [(-7, 7), (-9.7, 3), (6, -4)])
def test_cars_follow_mtrs_formulas(scene, bogies):
    track = oval(scene)
    cars = [rail.Car(model("body"), 20, bogies=bogies, padding=pads) for pads in ((9, 1), (2, 9))]
    trains = rail.Trains(scene, track, [cars])

    bodies, trucks = trains.matrices(225)

    assert trains.lengths == [43]
    for index, start in enumerate((0, 23)):
        points = []
        for which, position in enumerate(bogies):
            behind = start + 10 + position
            reach = max(0.1, min(1, behind, 43 - behind))
            ahead, astern = track.position([225 - behind + reach, 225 - behind - reach])
            points.append((ahead + astern) / 2)
            assert trucks[index, which] == pytest.approx(mtr_pose(points[-1], ahead, astern))
        unit = (points[1] - points[0]) / math.dist(*points)
        centre = (points[0] + points[1]) / 2 - unit * sum(bogies) / 2
        assert bodies[index] == pytest.approx(mtr_pose(centre, *points))


def test_equal_positions_mean_one_bogie(scene):
    car = rail.Car(model("body"), 8, bogies=(1, 1), bogie_parts=model("bogie"))
    rail.Trains(scene, rail.Track(scene, [rail.Line(99)]), [[car]]).draw(50)

    assert_same_matrices(scene.matrices["bogie"], translation(0, 0, 45))
    assert_same_matrices(scene.matrices["body"], translation(0, 0, 46))


def test_a_turned_car_keeps_its_bogies_and_paddings_with_it(scene):
    car = rail.Car(model("body"), 20, bogies=(-4, 8), padding=(0, 1))
    trains = rail.Trains(scene, rail.Track(scene, [rail.Line(99)]), [[car, car.turned()]])

    bodies, bogies = trains.matrices(50)

    assert bodies[1] == pytest.approx(translation(0, 0, 18) @ HALF_TURN)
    assert bogies[1] == pytest.approx(bodies[1] @ [translation(0, 0, 4), translation(0, 0, -8)])


def test_each_train_follows_its_own_track_edits_and_run_outs_included(scene):
    tracks = [oval(scene), rail.Track(scene, [rail.Line(40), rail.Arc(50, -60, rise=2)])]
    car = rail.Car(model("body"), 4, bogies=(0, 0))
    trains = rail.Trains(scene, tracks, [[car], [car]])

    for rise in (0, 3):
        tracks[1].edit(0, rise=rise)
        for head in np.random.default_rng(rise).uniform(-100, 900, 60):
            expected = [track.position([head - 1, head - 3]).mean(axis=0) for track in tracks]
            assert trains.matrices(head)[0][:, :3, 3] == pytest.approx(np.array(expected))


def test_every_part_is_its_car_times_its_local_matrix(scene):
    """Checks the prepared draws against a plain loop, for a fleet that shares meshes unevenly."""
    kit, door = model("seat", "leaf", "wheel", "frame", x=1), rail.Door(0.7, 0.1, "plug_slow")
    tilted = translation(0, 3, 1) @ rotation("z", 0.3)
    axles = rail.CarPart(kit, "wheel", at=[(0, 0.5, 1), (0, 0.5, -1)], motion=rail.Wheel(0.5))

    def build(length, seats, doors):
        parts = [
            rail.CarPart(kit, "seat", at=seats, flipped=seats[:1], placements=tilted),
            rail.CarPart(kit, "leaf", at=doors, flipped=doors, motion=door),
        ]
        return rail.Car(parts, length, bogie_parts=[axles], bogie2_parts=kit.groups["frame"])

    long = build(20, [(0, 1, 2), (0, 1, 4)], [(0, 0, -5), (0, 0, 5)])
    short = build(14, [(0, 1, -3)], [(0, 0, -6), (0, 0, 4)])
    fleet = [[long, short.turned(), long], [short, long.turned()]] * 5
    trains = rail.Trains(scene, oval(scene), fleet)
    rng = np.random.default_rng(0)
    heads, doors, opening = rng.uniform(0, 700, 10), rng.random((10, 2)), rng.random(10) < 0.5

    trains.draw(heads, doors=doors, opening=opening)

    expected = {group: [] for group in kit.groups}
    cars = [(number, car) for number, train in enumerate(fleet) for car in train]
    pivot = kit.groups["wheel"].bounds.mean(axis=0)
    for (number, car), body, bogies in zip(cars, *trains.matrices(heads), strict=True):
        expected["seat"] += list(body @ car.parts[0].car_from_part)
        for copy in car.parts[1].car_from_part:
            on_right = (copy[0, 0] < 0) != car.is_turned
            x, z = door.shift(doors[number, int(on_right)], opening[number])
            expected["leaf"].append(body @ copy @ translation(x, 0, z))
        roll = rotation("x", heads[number] / 0.5 * (-1 if car.is_turned else 1))
        spin = translation(*pivot) @ roll @ translation(*-pivot)
        expected["wheel"] += list(bogies[0] @ axles.car_from_part @ spin)
        expected["frame"].append(bogies[1])
    for group, matrices in expected.items():
        assert_same_matrices(scene.matrices[group], matrices)
    assert scene.draw_count == 4


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("placement", ["at", "flipped"])
def test_a_wheel_rolls_without_slipping(scene, turned, placement):
    wheel = rail.Wheel(0.5, pivot=(0, 0, 0))
    car = rail.Car(rail.CarPart(model("wheel"), motion=wheel, **{placement: (0, 0.5, 0)}), 10)
    trains = rail.Trains(
        scene, rail.Track(scene, [rail.Line(99)]), [[car.turned() if turned else car]]
    )

    trains.draw(20)
    trains.draw(20.001)

    before, after = scene.matrices["wheel"]
    contact = np.array([0, 0, 15, 1])
    assert after @ np.linalg.inv(before) @ contact == pytest.approx(contact, abs=1e-5)


@pytest.mark.parametrize(
    ("driver", "state"),
    [("time", {"time": 4.25}), ("distance", {}), ("doors", {"doors": 0.25})],
)
def test_keyframes_blend_positions_and_rotations_about_their_pivot(scene, driver, state):
    quarter_turn = -np.array([0, math.sqrt(0.5), 0, math.sqrt(0.5)])
    keys = rail.Keyframes(
        [0, 1, 2],
        position=[(0, 0, 0), (0, 4, 0), (0, 0, 0)],
        rotation=[(0, 0, 0, 1), quarter_turn, (0, 0, 0, 1)],
        pivot=(1, 0, 0),
        driver=driver,
    )
    trains = rail.Trains(
        scene, oval(scene), [[rail.Car(rail.CarPart(model("arm"), motion=keys), 9)]]
    )

    trains.draw(30.25, **state)

    local = translation(1, 1, 0) @ rotation("y", math.pi / 8) @ translation(-1, 0, 0)
    assert_same_matrices(scene.matrices["arm"], trains.matrices(30.25)[0] @ local)


@pytest.mark.parametrize(
    ("state", "shown"),
    [
        ({}, "ON_ROUTE_FORWARDS DOORS_CLOSED CHRISTMAS_LIGHT_RED"),
        (
            {"backwards": True, "time": 0.6},
            "ON_ROUTE_BACKWARDS DOORS_CLOSED CHRISTMAS_LIGHT_YELLOW",
        ),
        (
            {"at_depot": True, "doors": 0.01, "time": 3.6},
            "AT_DEPOT DOORS_OPENED CHRISTMAS_LIGHT_BLUE",
        ),
    ],
)
def test_conditions_choose_parts_and_the_rest_are_reported(scene, state, shown):
    parts = [rail.CarPart(model(each.name), condition=each) for each in rail.Condition]
    rail.Trains(scene, oval(scene), [[rail.Car(parts, 10)]]).draw(0, **state)

    assert set(scene.matrices) == {"NORMAL", *shown.split()}
    hidden = set(rail.Condition.__members__) - set(scene.matrices)
    assert scene.skipped == {f"car/{name}": mm.Reason.CONDITION_FALSE for name in hidden}


def test_the_leading_cab_has_the_headlights_and_payloads_follow_their_cars(scene):
    lamp = rail.CarPart(model("lamp"), condition="on_route_forwards", livery=True)
    cab = rail.Car([lamp, model("body")], 10)
    trains = rail.Trains(scene, oval(scene), [[cab, cab.turned()]] * 2, color=["red", "blue"])

    trains.draw([50, 90], backwards=[False, True], light=[(1, 5), (2, 6), (3, 7), (4, 8)])

    assert np.array(scene.matrices["lamp"]) == pytest.approx(trains.matrices([50, 90])[0][[0, 3]])
    assert scene.fields["lamp"]["light"].tolist() == [[1, 5], [4, 8]]
    assert scene.fields["lamp"]["color"].tolist() == [[1, 0, 0, 1], [0, 0, 1, 1]]
    assert "color" not in scene.fields["body"]


def test_light_is_sampled_a_metre_above_each_car(scene):
    car = rail.Car(model("body"), 4)
    trains = rail.Trains(scene, rail.Track(scene, [rail.Line(99)]), [[car, car]])

    trains.draw(12, light=lambda points: points[:, 1:])

    assert scene.fields["body"]["light"] == pytest.approx(np.array([(1, 10), (1, 6)]))


@pytest.mark.parametrize(
    ("stage", "look"),
    [
        ("light", ("unlit", "blend", True)),
        ("always_on_light", ("unlit", "blend", False)),
        ("interior", ("full", "cutout", True)),
        ("interior_translucent", ("full", "blend", True)),
        ("exterior", ("world", "cutout", True)),
        ("exterior_translucent", ("world", "blend", True)),
    ],
)
def test_stages_light_and_blend_as_in_mtr(stage, look):
    textured = mm.Material(texture=mm.Texture(pixels=np.zeros((1, 1, 4), np.uint8)))
    staged = rail.Stage[stage.upper()].apply(textured)

    assert (staged.light_mode, staged.alpha_mode, staged.depth_write) == look
    assert rail.Stage[stage.upper()].apply(textured) is staged


def test_a_frame_runs_the_same_python_for_2_trains_as_for_200():
    from manymesh.rail import stock

    def lines_run(count):
        scene, lines = mm.Scene(), []
        train = [stock.cab(), stock.coach(), stock.cab().turned()]
        trains = rail.Trains(scene, oval(scene), [train] * count)
        trains.draw(0)

        def trace(frame, event, argument):
            lines.append(event)
            return trace

        previous = sys.gettrace()
        sys.settrace(trace)
        trains.draw(np.arange(count) + 300.0, doors=0.5)
        sys.settrace(previous)
        return len(lines)

    assert lines_run(200) <= lines_run(2) + 200


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"distance": [1, 2, 3]}, r"distance must be one number or shaped \(2,\)"),
        ({"distance": math.inf}, "distance must be finite"),
        ({"doors": 2}, "doors run from 0"),
        ({"backwards": [True] * 3}, "each of 2 trains"),
        ({"light": (0, 16)}, "0 to 15"),
    ],
)
def test_a_bad_frame_queues_nothing(scene, state, message):
    trains = rail.Trains(scene, oval(scene), [[rail.Car(model("body"), 10)]] * 2)

    with pytest.raises(ValueError, match=message):
        trains.draw(**{"distance": 0, **state})
    assert scene.draw_count == 0


def test_an_empty_fleet_is_fine_and_a_flat_list_of_cars_is_explained(scene):
    car = rail.Car(model("body"), 10)
    rail.Trains(scene, oval(scene), []).draw(0)

    assert scene.draw_count == 0
    with pytest.raises(ValueError, match=r"\[\[cab, coach\], \[cab\]\]"):
        rail.Trains(scene, oval(scene), [car, car])
