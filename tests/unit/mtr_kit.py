"""Small resource packs of our own, as dicts of files that a test then spoils in one way."""

import io
import json
import struct
import zipfile
import zlib

import numpy as np

from manymesh.formats.files import FileSet
from manymesh.rail.mtr import load_pack

MANIFEST = "assets/mtr/mtr_custom_resources.json"
SECOND_MANIFEST = "assets/mtr/mtr_custom_resources_pending_migration.json"
OLD_MODEL, OLD_PROPERTIES = "assets/demo/old.bbmodel", "assets/demo/old.json"
OBJ, MTL, PAINT = (f"assets/demo/car/{name}" for name in ("car.obj", "car.mtl", "paint.png"))
PROPERTIES, POSITIONS = "assets/demo/car/properties.json", "assets/demo/car/positions.json"
BOGIE = "assets/demo/car/bogie.bbmodel"


def png(*rows):
    """An image from rows of RGB triples, top row first."""

    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 2, 0, 0, 0)
    lines = b"".join(b"\0" + np.array(row, np.uint8).tobytes() for row in rows)
    chunks = (chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(lines)), chunk(b"IEND", b""))
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def wall(x, y=(0, 2), z=(-1, 1)):
    """An OBJ quad that faces +X, with v = 1 at its top as Blender writes it."""
    corners = [(y[0], z[1]), (y[0], z[0]), (y[1], z[0]), (y[1], z[1])]
    lines = [f"v {x} {up} {along}" for up, along in corners]
    return "\n".join([*lines, "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1", "f -4/-4 -3/-3 -2/-2 -1/-1\n"])


def cube(uuid, start=(0, 0, 0), stop=(2, 4, 6), **more):
    return {"uuid": uuid, "from": list(start), "to": list(stop), **more}


def project(cubes, outliner=None, **more):
    outliner = outliner or [{"name": "frame", "children": [each["uuid"] for each in cubes]}]
    return {
        "resolution": {"width": 64, "height": 32},
        "elements": cubes,
        "outliner": outliner,
    } | more


def part(name, stage="EXTERIOR", **more):
    return {"names": [name], "positionDefinitions": ["centre"], "renderStage": stage, **more}


def model_entry(model="demo:car/car.obj", properties="demo:car/properties.json", **more):
    return {
        "modelResource": model,
        "modelPropertiesResource": properties,
        "positionDefinitionsResource": "demo:car/positions.json",
        "flipTextureV": True,
        **more,
    }


def clean_files():
    """One car with an OBJ body and Blockbench bogies, one rail and one object."""
    bogie = model_entry(
        "demo:car/bogie.bbmodel", "demo:car/bogie.json", textureResource="demo:car/paint.png"
    )
    car = {"id": "tram", "name": "Tram", "length": 10, "bogie1Position": -3, "bogie2Position": 3}
    car |= {"models": [model_entry()], "bogie1Models": [bogie], "bogie2Models": [dict(bogie)]}
    return {
        "pack.mcmeta": {"pack": {"pack_format": 15, "description": "Demo"}},
        MANIFEST: {
            "vehicles": [car],
            "rails": [{"id": "track", "modelResource": "demo:rail.obj", "repeatInterval": 1}],
            "objects": [{"id": "sign", "modelResource": "demo:car/car.obj"}],
        },
        OBJ: "mtllib car.mtl\nusemtl paint\n"
        + f"g body\n{wall(1, z=(-5, 5))}g door\n{wall(1.1)}"
        + f"g glass\n{wall(1.05, (1, 2), (2, 4))}g lamp\n{wall(1.05, (1, 2), (4.5, 5))}",
        MTL: "newmtl paint\nmap_Kd paint.png\n",
        PAINT: png([(255, 0, 0)], [(0, 0, 255)]),
        PROPERTIES: {
            "modelYOffset": 1,
            "parts": [
                part("body"),
                part("door", doorZMultiplier=16),
                part("glass", "INTERIOR_TRANSLUCENT"),
                part("lamp", "INTERIOR", condition="ON_ROUTE_FORWARDS"),
            ],
        },
        POSITIONS: {"positionDefinitions": [{"name": "centre", "positions": [{}]}]},
        BOGIE: project([cube("a", (-16, -16, -16), (16, -4, 16))]),
        "assets/demo/car/bogie.json": {"modelYOffset": 1, "parts": [part("frame")]},
        "assets/demo/rail.obj": "usemtl _\nv -1 0 -.5\nv -1 0 .5\nv 1 0 .5\nv 1 0 -.5\nf 1 2 3 4\n",
    }


def grouped(**cubes):
    """A project with a group for each cube, given as (from, to)."""
    outliner = [{"name": name, "children": [name]} for name in cubes]
    return project([cube(name, *corners) for name, corners in cubes.items()], outliner)


def old_part(name, **more):
    return {"name": name, "stage": "EXTERIOR", "positions": [[0, 0]], **more}


def legacy_files():
    """One train of MTR 3, 10 m long, whose body has a display on its front."""
    train = {"name": "Old", "texture_id": "demo:old", "model": "demo:old.bbmodel"}
    return {
        "pack.mcmeta": clean_files()["pack.mcmeta"],
        MANIFEST: {"custom_trains": {"Old": train | {"model_properties": "demo:old.json"}}},
        "assets/demo/old.png": png([(0, 90, 200)]),
        OLD_MODEL: grouped(
            body=((-16, 0, -80), (16, 32, 80)),
            door=((-17, 0, 0), (-17, 24, 8)),
            sign=((-12, 20, -80), (12, 28, -80)),
        ),
        OLD_PROPERTIES: {
            "transport_mode": "TRAIN",
            "length": 10,
            "width": 2,
            "door_max": 8,
            "parts": [old_part("body")],
        },
    }


def repaint_files(base="m_train", **more):
    repaint = {"name": "Green", "base_train_type": base, "texture_id": "demo:green", **more}
    return {
        "pack.mcmeta": clean_files()["pack.mcmeta"],
        MANIFEST: {"custom_trains": {"green": repaint}},
        "assets/demo/green.png": png([(0, 160, 0), (0, 160, 0)]),
    }


def jar_files():
    """A stand-in for MTR 4's jar: our own boxes, under the names that MTR's build gives."""

    def model(name, texture):
        return {
            "modelResource": f"mtr:models/vehicle/{name}.bbmodel",
            "textureResource": f"mtr:textures/{texture}.png",
            "modelPropertiesResource": f"mtr:properties/vehicle/{name}.json",
            "positionDefinitionsResource": "mtr:properties/definition/origin.json",
        }

    def car(id, **more):
        ends = {"hasGangway1": id[-1] not in "13", "hasGangway2": id[-1] not in "23"}
        bogies = {f"bogie{n}Models": [model("bogie_1", "vehicle/bogie_1")] for n in (1, 2)}
        body = [model("m_train", "vehicle/m_train"), model("door_overlay", "overlay/door_overlay")]
        size = {"length": 12, "bogie1Position": -4, "bogie2Position": 4}
        return {
            "id": id,
            "transportMode": "TRAIN",
            "models": body,
            **size,
            **bogies,
            **ends,
            **more,
        }

    cars = [car(f"m_train_{each}") for each in ("trailer", "cab_1", "cab_2", "cab_3")]
    cars += [car("light_rail_1_lht"), car("ngong_ping_360_lht", transportMode="CABLE_CAR")]
    gangway = {
        "gangwayWidth": 1.5,
        "gangwayHeight": 1.8,
        "gangwayYOffset": 1,
        "gangwayZOffset": 0.5,
    }
    gangway["gangwayOuterSideResource"] = "mtr:textures/gangway/m_train_exterior.png"
    boxes = {
        "m_train": ((-16, 0, -88), (16, 32, 88)),
        "door_overlay": ((-17, 0, 0), (17, 24, 8)),
        "bogie_1": ((-12, -16, -16), (12, -4, 16)),
    }
    images = (
        "vehicle/m_train",
        "vehicle/bogie_1",
        "overlay/door_overlay",
        "gangway/m_train_exterior",
    )
    files = {
        "fabric.mod.json": {"schemaVersion": 1, "id": "mtr", "version": "4.0.0"},
        "org/mtr/mod/Init.class": b"\xca\xfe\xba\xbe",
        MANIFEST: {"vehicles": cars, "signs": [{"id": "arrow_left"}]},
        SECOND_MANIFEST: {"custom_trains": {}},
        "assets/mtr/properties/definition/origin.json": clean_files()[POSITIONS],
        **{f"assets/mtr/textures/{name}.png": png([(90, 90, 90)]) for name in images},
    }
    for name, corners in boxes.items():
        files[f"assets/mtr/models/vehicle/{name}.bbmodel"] = grouped(**{name: corners})
        properties = {"modelYOffset": 1, "parts": [part(name), part("not_in_the_model")]}
        files[f"assets/mtr/properties/vehicle/{name}.json"] = properties | (
            gangway if name == "m_train" else {}
        )
    return files


def as_bytes(files, prefix=""):
    def encoded(value):
        text = value if isinstance(value, str | bytes) else json.dumps(value, indent=1)
        return text.encode() if isinstance(text, str) else text

    return {prefix + name: encoded(value) for name, value in files.items()}


def zipped(files, prefix=""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in as_bytes(files, prefix).items():
            archive.writestr(name, data)
    return buffer.getvalue()


def written(files, folder):
    for name, data in as_bytes(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def opened(files):
    return load_pack(FileSet.of(as_bytes(files)))


def vehicle(files):
    return files[MANIFEST]["vehicles"][0]


def placed_bounds(car_part):
    """[min, max] of a CarPart's first copy, in the car's axes."""
    matrix = car_part.car_from_part[0]
    corners = car_part.model.bounds @ matrix[:3, :3].T + matrix[:3, 3]
    return np.sort(corners, axis=0)
