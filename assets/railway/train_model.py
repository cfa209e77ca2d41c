"""The multiple unit: one saloon, which a nose turns into a cab car. Y = 0 is the rail top."""

from itertools import pairwise

from modelling import Obj, Point, Ring, ring

WHITE, CREAM, BLACK, DARK, STEEL = "#ffffff", "#f6efe0", "#171c26", "#2d323b", "#8d949c"
ROOF, WALL, SEAT = "#c9ccd0", "#ffe9c4", "#2f7f9e"
HALF_LENGTH, NOSE_LENGTH = 9.0, 5.0
DOOR_Z, LEAF = 5.4, 0.72

# Half of the cross-section, upwards, and the colour of each strip. White takes the livery.
SECTION = [
    (1.34, 0.8),
    (1.45, 1.15),
    (1.45, 1.62),
    (1.45, 1.84),
    (1.45, 1.96),
    (1.39, 2.86),
    (1.37, 3.0),
    (1.26, 3.38),
    (0.98, 3.64),
    (0.5, 3.78),
    (0.0, 3.82),
]
STRIPS = [DARK, WHITE, CREAM, BLACK, BLACK, BLACK, WHITE, WHITE, ROOF, ROOF]
DOOR_STRIPS, WINDOW_STRIP = range(1, 6), 4
WALLS = [(-HALF_LENGTH, -DOOR_Z - LEAF), (LEAF - DOOR_Z, DOOR_Z - LEAF), (DOOR_Z + LEAF, 9.0)]
WINDOWS = [(z - 0.79, z + 0.79) for z in (-7.5, -3.6, -1.8, 0, 1.8, 3.6, 7.5)]
_EDGES = [-HALF_LENGTH, *(z for window in WINDOWS for z in window), HALF_LENGTH]
PILLARS = [
    (max(start, low), min(end, high))
    for start, end in zip(_EDGES[::2], _EDGES[1::2], strict=True)
    for low, high in WALLS
    if max(start, low) < min(end, high)
]


def _panel(low: int, high: int, start: float, end: float, out: float = 0.0) -> Ring:
    (x0, y0), (x1, y1) = SECTION[low], SECTION[high]
    return [(x0 + out, y0, end), (x0 + out, y0, start), (x1 + out, y1, start), (x1 + out, y1, end)]


def _outline(z: float, scale: float = 1.0) -> Ring:
    half = [(x * scale, 2.3 + (y - 2.3) * scale, z) for x, y in SECTION]
    corners = [half[index] for index in (0, 1, 4, 6, 7, 8, 9)]
    return [*corners, *((-x, y, z) for x, y, z in reversed(corners))]


def _skin(obj: Obj, livery: bool) -> None:
    for strip, color in enumerate(STRIPS):
        if (color == WHITE) == livery:
            spans = WALLS if strip in DOOR_STRIPS else [(-HALF_LENGTH, HALF_LENGTH)]
            for start, end in PILLARS if strip == WINDOW_STRIP else spans:
                obj.pair(_panel(strip, strip + 1, start, end), color)


def _saloon(obj: Obj) -> None:
    obj.group("livery")
    _skin(obj, livery=True)
    obj.group("shell")
    _skin(obj, livery=False)
    obj.face(_outline(HALF_LENGTH), DARK)
    obj.face(_outline(-HALF_LENGTH)[::-1], DARK)
    obj.loft([_outline(-9.5, 0.84), _outline(-9, 0.84)], BLACK)
    obj.loft([_outline(9, 0.7), _outline(9.5, 0.7)], BLACK)
    obj.box((0, 0.28, 0), (2.5, 0.55, 8.6), DARK)
    for z in (-4.6, 4.6):
        obj.box((0, 3.7, z), (1.7, 0.36, 3.2), "#aeb3ba", "#e2e4e6", taper=0.16)
        obj.face(ring(0.45, 4.08, 6, z=z), STEEL)

    obj.group("interior")
    obj.face([(1.42, 1.15, 9), (1.42, 1.15, -9), (-1.42, 1.15, -9), (-1.42, 1.15, 9)], "#d9b48a")
    for start, end in WALLS:
        obj.pair(_panel(1, 4, start, end, -0.04)[::-1], WALL)
    for start, end in PILLARS:
        obj.pair(_panel(4, 5, start, end, -0.04)[::-1], WALL)
    obj.pair(_panel(5, 8, -9, 9, -0.06)[::-1], WALL)
    obj.face([(1, 3.5, -9), (1, 3.5, 9), (-1, 3.5, 9), (-1, 3.5, -9)], WALL)
    obj.face(_outline(8.95, 0.97)[::-1], WALL)
    obj.face(_outline(-8.95, 0.97), WALL)
    for z in (-8.2, -2.7, -0.9, 0.9, 2.7, 8.2):
        for x in (-0.85, 0.85):
            obj.box((x, 1.15, z), (0.95, 1.15, 0.62), SEAT, CREAM, taper=0.2)

    obj.group("glass", "glass")
    for start, end in WALLS:
        obj.pair(_panel(4, 5, start + 0.1, end - 0.1, -0.02), WHITE)


def _door_leaf(obj: Obj) -> None:
    """The leaf on the +X side, centred on z = 0."""
    obj.group("door")
    half = LEAF / 2 - 0.008
    obj.sheet(_panel(1, 4, -half, half), CREAM)
    obj.sheet(_panel(5, 6, -half, half), CREAM)
    for side in (-1, 1):
        obj.sheet(_panel(4, 5, *sorted((side * half, side * (half - 0.14)))), CREAM)


# Along the nose: the share of its length, its roof's height and its width.
_NOSE = [
    (0.0, 3.82, 1.0),
    (0.16, 3.77, 1.0),
    (0.32, 3.56, 0.99),
    (0.5, 3.1, 0.95),
    (0.67, 2.52, 0.88),
    (0.81, 2.0, 0.77),
    (0.92, 1.54, 0.61),
    (0.98, 1.16, 0.42),
    (1.0, 0.8, 0.26),
]


def _nose_point(station: int, row: int, out: float = 0.0) -> Point:
    share, roof, width = _NOSE[station]
    floor = 0.8 if station == 0 else 0.22
    x, y = SECTION[row]
    y = floor if row == 0 else 0.5 + (y - 0.5) * (roof - 0.5) / 3.32
    return (x * width + out * (x > 0), y + out, HALF_LENGTH + NOSE_LENGTH * share + out)


def _nose_panel(station: int, strip: int, out: float = 0.0) -> Ring:
    corners = ((1, 0), (0, 0), (0, 1), (1, 1))
    return [_nose_point(station + ahead, strip + up, out) for ahead, up in corners]


def _nose_color(station: int, strip: int) -> str:
    if strip >= 7 and 2 <= station <= 3:
        return BLACK  # The windscreen.
    if strip >= 8:
        return ROOF if station < 1 else BLACK if station == 4 and strip == 9 else WHITE
    if STRIPS[strip] == BLACK and station > 4 - (strip - 2):
        return WHITE  # The window band tapers away.
    return STRIPS[strip]


def _nose(obj: Obj) -> None:
    for name, livery in (("nose_livery", True), ("nose", False)):
        obj.group(name)
        for station in range(len(_NOSE) - 1):
            for strip in range(len(STRIPS)):
                if ((color := _nose_color(station, strip)) == WHITE) == livery:
                    obj.pair(_nose_panel(station, strip), color)
    tip = [_nose_point(len(_NOSE) - 1, row) for row in range(len(SECTION))]
    obj.pair([(0, tip[0][1], tip[0][2]), *tip], DARK)
    for name in ("headlights", "tail_lights"):
        obj.group(name, "lamp")
        obj.pair(_nose_panel(5, 7, 0.02), WHITE)
        obj.pair(_nose_panel(6, 7, 0.02), WHITE)


def _pantograph(obj: Obj) -> None:
    obj.group("pantograph")
    joints = [(0, 3.8, 0.5), (0, 4.65, -1.0), (0, 5.42, 0.4)]
    for start, end in pairwise(joints):
        obj.rod(start, end, 0.07, DARK)
    obj.box((0, 5.4, 0.4), (1.7, 0.07, 0.3), DARK, under=DARK)
    obj.box((0, 3.75, 0.4), (1.0, 0.2, 1.0), DARK, STEEL)


def _running_gear(obj: Obj) -> None:
    obj.group("bogie")
    obj.box((0, 0.42, 0), (2.0, 0.4, 0.8), BLACK)
    for x in (-0.98, 0.98):
        obj.box((x, 0.4, 0), (0.2, 0.24, 3.0), "#464c57", taper=0.05)
    obj.group("wheelset")
    rim = [(0.84, y, z) for y, _, z in ring(0.44, 0, 10)][::-1]
    for index, (_, y, z) in enumerate(rim):
        _, y0, z0 = rim[index - 1]
        obj.pair([(0.7, y0, z0), (0.7, y, z), (0.84, y, z), (0.84, y0, z0)], STEEL)
    obj.pair(rim[:6], STEEL)
    obj.pair([*rim[5:], rim[0]], "#5d646e")  # Two tones, so that it is seen to turn.


def train() -> Obj:
    obj = Obj()
    for build in (_saloon, _door_leaf, _nose, _pantograph, _running_gear):
        build(obj)
    return obj
