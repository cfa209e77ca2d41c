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
        "pack.mcmeta": {"pack": {"pack_format": 15}},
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
