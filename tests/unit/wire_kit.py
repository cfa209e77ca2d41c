"""Scenes for the wire's tests, and a comparison that does not go through the wire."""

import dataclasses
import datetime
import uuid
from collections import OrderedDict

import numpy as np
from drawn import along_x, cube, moved, pane

import manymesh as mm
from manymesh.model.choice import ModelChoice
from manymesh.model.clips import Clip, Clips, SkinnedMesh
from manymesh.model.lettering import Lettering
from manymesh.model.shapes import Lines, Points
from manymesh.scene.scene import contents_of
from manymesh.wire.archive import read_archive, write_archive
from manymesh.wire.packet import pack, unpack
from manymesh.wire.receiver import Receiver
from manymesh.wire.sender import Sender
from manymesh.wire.values import Decoder

KEYS = ["a", 7, ("x", 2), 2.5, b"raw", datetime.date(2001, 2, 3), uuid.UUID(int=5), "駅"]
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de0000000c49444154789c63f8"
    "cfc0000003010100c9fe92ef0000000049454e44ae426082"
)


def everything():
    """Something of each kind that version 1 has. tests/unit/samples/version-1.mmscene is this."""
    scene = mm.Scene("#203040", up="z", shadows=True, bloom=0.5, msaa=2, sky=True, fog=(20, 200))
    scene.camera.look_at((0, 0, 1), eye=(4, -22, 9))
    scene.camera.fov_degrees, scene.camera.far, scene.time = 40, float("inf"), 2.5
    scene.light.time_of_day, scene.light.block_color = 9, "#ff8800"

    checks = mm.Texture(pixels=np.uint8([[(255,) * 3, (90,) * 3], [(90,) * 3, (255,) * 3]]))
    crate = cube(
        name="crate",
        texture=[checks, mm.Texture(PNG, "red.png")],
        filter="nearest",
        vertex_hook="position.z += lift * wind.x;",
        uniforms={"wind": [0.5, 1.0]},
        bounds_margin=2,
    )
    crates = scene.add(
        crate,
        name="crates",
        position=along_x(range(-8, 8, 2)) + 0.1,
        rotation=(0, 0, 0.6, 0.8),
        color=np.linspace((1, 0.5, 0.25), (0.25, 0.5, 1), 8),
        layer=[0, 0, 0, 0, 0, 0, 0, 1],
        light=(3, 14),
        attributes={"lift": np.arange(8) / 4},
        keys=KEYS,
        lod=[(cube(), 4), (None, 1)],
    )
    crates.append(position=[(0, 0, 4), (0, 0, 6)], visible=[True, False])
    crates.remove([crates.ids[1], crates.append()[0]])

    mesh = mm.Mesh(np.eye(3), [(0, 1, 2)], colors=[(1.0, 0.5, 0.5, 1.0)] * 3)
    glass = mm.Material(
        alpha_mode="blend", double_sided=True, color="#80c0ffa0", emissive="#102030"
    )
    twice = mm.Part(mesh, glass, "wings", placements=[moved(), moved(2)])
    wings = mm.Model([twice], "wings", [mm.Problem("note", "wings.obj", "it has no UVs")])
    scene.add(wings, matrix=[moved(-5, 3, 2), moved(3, 3, 2)], immediate=True).draw_limit = 1
    scene.add(pane(), scale=12, position=(0, 0, -1), color="#607050", name="ground")
    scene.add(pane(texture=Lettering(text="Depot")), position=(5e6, 4e6, 0.001)).shown = False

    scene.draw(cube(), name="ghosts", position=[(-3, -4, 0), (3, -4, 0)], keys=range(2), scale=0.5)
    scene.skip("doors", mm.Reason.CONDITION_FALSE, "they are shut")
    overlay = scene.overlay
    overlay.text("Depot", 8, 8, size=16, bold=True, background="#0008")
    overlay.label(
        ["west", "east"],
        [(-8, 0, 1), (6, 0, 3)],
        color="#fff",
        background="#000a",
        max_distance=100,
    )
    with overlay.pose((-70, 8), anchor="top-right"), overlay.scissor(0, 0, 62, 70):
        overlay.stratum(blur=3)
        overlay.view(mm.Camera("z"), 0, 0, 60, 40, radius=4)
        overlay.image(checks, 0, 44, 12, 12)
        overlay.bar("load", 0.5, 16, 48, 44)
    return scene


def figures_in_motion(scene=None):
    """The other kinds of version 1. tests/unit/samples/version-1-figures.mmscene is this."""
    scene = scene or mm.Scene()
    scene.camera.look_at((0, 1, 0), eye=(3, 5, 12))
    scene.camera.orthographic = True
    row = along_x([-4, -2, 0, 2])
    scene.add_points(np.add(row, (0, 3, 0)), size_px=[4, 6, 8, 10], tooltip={"mass": [1, 2, 3, 4]})
    balls = scene.add_points(np.add(row, (0, 2, 0)), radius=0.25, color="gold", keys=list("abcd"))
    balls.animate(
        position=[np.add(row, (0, 2, 0)), np.add(row, (1, 2, 1))], color=["gold", "red"], fps=0.5
    )
    scene.add(cube(), position=(0, -0.5, 0), scale=0.25, parent=balls, tooltip="a crate")
    scene.add_lines(
        [np.add(row, (0, 4, 0)), np.add(row[:2], (0, 4.5, 0))], color=np.eye(3)[[0, 1, 2, 0, 1, 2]]
    )
    scene.add_arrows(row, (0, 1, 0))
    scene.add_segments(row, np.add(row, (1, 0, 0)), radius=0.125)
    scene.add([cube(color="teal"), pane(color="pink")], mesh=[0, 1, 1, 0], position=row - (0, 1, 0))
    scene.colorbar("viridis", 0, 6, label="Å"), scene.legend({"ball": "gold"})
    scene.axes(), scene.grid(), scene.scale_bar("m")
    return scene


def the_rest():
    """Every other kind and field of version 1. samples/version-1-rest.mmscene is this."""
    scene = mm.Scene()
    scene.camera.near, scene.time = 0.25, 0.75
    scene.light.sun_direction, scene.light.ground_color = (0, 1, 0), "#400000"
    grey = mm.Texture(pixels=np.full((1, 2, 3), 128, np.uint8), name="grey")
    fussy = cube(
        texture=Lettering(PNG, "sign", np.zeros((1, 1, 4), np.uint8), "Exit"),
        alpha_map=grey,
        alpha_mode="cutout",
        alpha_cutoff=0.25,
        depth_write=False,
        light_mode="full",
        emissive_strength=2.0,
        emissive_textured=False,
        wrap_u="clamp",
        wrap_v="mirror",
        cast_shadow=False,
        stage=-1,
        color_hook="color.rgb *= dim;",
        uniforms={"dim": np.float32([0.5, 0.5, 1])},
    )
    noon = datetime.datetime(2024, 3, 1, 12, 0, 0, 5, datetime.UTC)
    keys = [noon, "gone", frozenset({1, 2}), float("inf"), ((), ("a", None, True))]
    tooltip = {"name": [*"abcde"], "at": np.eye(5)[:, :2], "site": "A"}
    signs = scene.add(fussy, position=along_x(range(5)), keys=keys, tooltip=tooltip)
    turns = [(0, 0, 0, 1), (0, 0.6, 0, 0.8), (0, 1, 0, 0)]
    sizes = np.arange(1, 16).reshape(3, 5, 1) / 8
    signs.animate(rotation=turns, scale=sizes, times=[0, 0.5, 2], loop=False)
    signs.update(signs.ids[3], tooltip="replaced")
    signs.remove(signs.ids[1])
    signs.append(position=(0, 2, 0), tooltip={"n": 7})

    rgba = np.float32([(1, 0, 0, 1), (0, 0, 1, 1)])
    dots = mm.Part(
        Points(along_x([0, 1]), rgba), mm.Material(size_px=5, object_uniforms=OrderedDict())
    )
    wires = mm.Part(Lines(along_x([0, 1]), rgba), placements=[moved(), moved(y=1)], colors=rgba)
    survey = mm.Mesh(np.eye(3) + np.array([5e6, 0, 4e6]), [(0, 1, 2)])
    hub = scene.add(mm.Model([dots, wires, mm.Part(survey)]), position=(-5e6, 0, -4e6))
    choice = ModelChoice([cube(), pane()], "pair")
    scene.add(choice, mesh=[1, 0, 1], position=along_x([1, 2, 3]), lod=[(pane(), 3)], parent=hub)
    scene.add(cube(), position=np.zeros((0, 3)), name="empty")
    scene.add_points(np.float32(along_x(range(20))), size_px=9, color="red")
    scene.add_lines([[(0, 0, 0), (np.nan,) * 3, (1, 1, 0), (2, 1, 0)], []], width_px=4)

    poses = np.array([moved()[:3], moved(y=1)[:3]], np.float32)[:, None]
    clips = Clips({"hop": 2.0}, [Clip(np.zeros(1), poses[:1]), Clip(np.array([0, 2.0]), poses)])
    joints, weights = np.zeros((3, 4), int), np.eye(4)[[0, 0, 0]]
    skin = SkinnedMesh(np.eye(3), [(0, 1, 2)], None, None, None, joints, weights, clips)
    frog = mm.Model([mm.Part(mm.Mesh(np.eye(3), [(0, 1, 2)]), skinned=skin)], "frog")
    scene.add(frog, clip=["hop", ""], phase=[0.5, 0], speed=2)
    scene.draw(frog, clip="hop", keys=["queued"], cull=False)
    scene.draw(cube(), matrix=moved(y=3), color=np.ones((20, 3)), keys=range(0, 40, 2))

    scene.colorbar("magma", -1, 1, anchor="left"), scene.grid(2, level=-1)
    scene.legend({"a": "red"}, label="kind", anchor="bottom")
    scene.axes(("east", "up", "south"), bounds=[(0, 0, 0), (5, 5, 5)])
    scene.scale_bar(anchor="top")
    with scene.overlay.pose((5, 5), 0.5, 2, anchor="center"):
        scene.overlay.rect(0, 0, 9, 9, "red")
    return scene


def plain(value):
    """Lists and dicts that compare equal if the values are."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, mm.Model):
        return plain([type(value).__name__, value.name, value.parts, value.problems, value.clips])
    if isinstance(value, mm.Mesh):
        return plain(
            [value.shape, value.positions, value.indices, value.normals, value.uvs, value.colors]
        )
    if isinstance(value, mm.Camera):
        return [*value.state(), value.placed]
    if dataclasses.is_dataclass(value):
        fields = {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        return [type(value).__name__, plain(fields)]
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    return [*map(plain, value)] if isinstance(value, list | tuple) else value


def _motion(store, sets):
    animation, link = (store.motion.animation, store.motion.link) if store.motion else (None, None)
    if animation:  # Only the keyframes of living instances cross.
        _, rows = animation.rows_of(store.ids)
        tracks = {n: each.take(rows, 1, mode="clip") for n, each in animation.tracks.items()}
        animation = len(rows) and [animation.ids[rows], animation.times, tracks, animation.loop]
    if not link:
        return animation or None, None
    living = np.isin(link.ids, store.ids)
    parent = sets.index(link.parent.instances)
    return animation or None, parent, link.ids[living], link.parent_ids[living]


def described(scene):
    """It reads the stores, since reading a field would close the holes in them."""
    contents = contents_of(scene)
    light = {name: value for name, value in vars(scene.light).items() if name != "version"}
    light["sun_direction"] = np.round(light["sun_direction"], 12)  # It is normalised again.
    sets = [
        {
            "about": [each.name, each.shown, each.immediate, each.draw_limit, store.next_id],
            "kind": type(each).__name__,
            "tooltips": each.tooltip,
            "motion": _motion(store, [*contents.sets]),
            "levels": levels,
            "ids": each.ids,
            "keys": [*map(repr, each.keys)],
            # An empty set may not have heard that it was given matrices.
            "columns": len(each)
            and {name: store.read(name, store.living_cells()) for name in store.fields},
        }
        for each, store, levels in contents.members.values()
    ]
    return plain(
        {
            "camera": scene.camera,
            "light": light,
            "effects": contents.effects,
            "time": scene.time,
            "guides": contents.guides,
            "sets": sets,
            "calls": [contents.queued, contents.skipped],
            "overlay": contents.overlay.strata,
        }
    )


class Wire:
    """A scene, and its copy at the other end."""

    def __init__(self, scene=None):
        self.scene, self.copy = scene or mm.Scene(), mm.Scene()
        self.sender = Sender(contents_of(self.scene))
        self.receiver = Receiver(self.copy, Decoder())

    def send(self):
        """Returns the packet's size."""
        message = self.sender.take()
        if not message:
            return 0
        packet = pack(self.sender.encode(message))
        self.receiver.apply(self.receiver.decoder.decode(unpack(packet)))
        return len(packet)

    def assert_equal(self):
        assert described(self.copy) == described(self.scene)


def saved_and_loaded(scene):
    """Through the bytes of a `.mmscene`, since `save` writes no file in the page."""
    return read_archive(write_archive(scene, "a.mmscene").data, "a.mmscene")
