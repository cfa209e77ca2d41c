"""The viewer's scene for resource packs: a train on a test track, one object, or a repaint."""

import math
import struct
import textwrap
from contextlib import suppress
from dataclasses import replace

import numpy as np

import manymesh as mm
from manymesh import rail
from manymesh.gallery.viewer.choices import (
    NONE,
    choices,
    choose_cars,
    choose_rails,
    choose_route,
    labels,
)
from manymesh.gallery.viewer.files import OpenFiles
from manymesh.gallery.viewer.model import describe
from manymesh.gallery.viewer.parts import PartTable, Row, car_tables, false_conditions
from manymesh.gallery.viewer.ride import HEAD_METRES, Ride, lay_track
from manymesh.model.problems import FormatError
from manymesh.rail import stock
from manymesh.rail.mtr import OPEN_THE_JAR, Pack, Repaint, load_pack

_DAY_HOURS, _NIGHT_HOURS = 10.0, 23.0
_BANNER_PX, _LETTER_PX = 15, 8.6


def _set_night(scene: mm.Scene, night: bool) -> None:
    hours = _NIGHT_HOURS if night else _DAY_HOURS
    if scene.light.time_of_day != hours:
        scene.light.time_of_day = hours


def _instancing() -> bool:
    return bool(getattr(mm.page.renderer, "instancing", True))


def _add_banner(scene: mm.Scene, text: str) -> None:
    """In the picture itself, so that it shows without the panel and in a screenshot."""

    @scene.on_frame
    def draw(t: float, dt: float) -> None:
        renderer = mm.page.renderer
        width_px = renderer.size[0] / renderer.pixel_ratio if renderer else 960
        lines = textwrap.fill(text, int(np.clip((width_px - 40) / _LETTER_PX, 20, 80)), max_lines=9)
        style = {"size": _BANNER_PX, "color": "#ffb454", "background": "#121722f2"}
        with scene.overlay.pose(anchor="top"):
            scene.overlay.text(lines, 0, 16, align="top", **style)


def _show_object(pack: Pack, id: str) -> mm.Scene:
    scene, live = mm.Scene(sky=True), mm.live_params(night=False)
    model = None
    with suppress(FormatError):  # Among the pack's problems already.
        model = pack.objects[id]
        scene.add(model, position=[(0, 0, 0)])
        mm.page.table("Object", describe(model))
    table = PartTable("Parts", [Row(pack.objects.parts(id)[0], model)])
    table.show()

    @scene.on_frame
    def frame(t: float, dt: float) -> None:
        _set_night(scene, live.night)
        table.show(instancing=_instancing())

    return scene


def _show_repaint(repaint: Repaint) -> mm.Scene:
    """Its texture on a board, to zoom into. The chequer shows where that is transparent."""
    texture = repaint.texture
    is_png = texture.data is not None and texture.data[12:16] == b"IHDR" and len(texture.data) > 24
    width_px, height_px = struct.unpack_from(">II", texture.data or b"", 16) if is_png else (1, 1)
    uvs = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
    corners = (uvs - 0.5) @ [(max(width_px, 1) / max(height_px, 1), 0, 0), (0, -1, 0)]
    paint = mm.Material(
        texture=texture,
        alpha_mode="blend",
        light_mode="unlit",
        filter="nearest",
        color_hook="""
            float square = mod(floor(gl_FragCoord.x / 8.0) + floor(gl_FragCoord.y / 8.0), 2.0);
            color = vec4(mix(vec3(0.05 + 0.03 * square), color.rgb, color.a), 1.0);""",
    )
    board = mm.Part(mm.Mesh(corners, [(0, 1, 2), (0, 2, 3)], uvs=uvs), paint, "texture")
    scene = mm.Scene(background="#2a303c")
    scene.add(mm.Model([board], repaint.id), position=[(0, 0, 0)])

    @scene.on_frame
    def face_the_board(t: float, dt: float) -> None:
        if not scene.camera.placed:
            width, height = getattr(mm.page.renderer, "size", (16, 9))
            scene.camera.look_at((0, 0, 0), eye=(0, 0, 1))
            under_banner = corners.max(axis=0) * (1, 1.5, 1)
            scene.camera.frame([corners.min(axis=0), under_banner], width / height)

    return scene


def _show_train(pack: Pack) -> mm.Scene:
    ids = choose_cars(pack)
    chosen = choose_rails(pack, has_train=bool(pack.vehicles))
    live = mm.live_params(
        speed_kmh=mm.Range(0, 0, 160), doors=False, backwards=False, at_depot=False, night=False
    )
    route = choose_route(pack)

    scene = mm.Scene(sky=True, shadows=True, fog=(300, 1500))
    scene.camera.fov_degrees = 40
    track = lay_track(scene, [style for style in chosen.values() if style])
    # The train writes where it has got to, so a link or the next run finds it there.
    place = mm.live_params(metres=mm.Range(HEAD_METRES, 0, math.ceil(track.length)))
    ride = Ride(track, place.metres)
    coupled = pack.vehicles.coupled(ids) if pack.vehicles else []
    cars = [each.car for each in coupled] or [stock.cab() for _ in ids]
    trains = rail.Trains(scene, track, [cars] if cars else [])

    tables = car_tables(coupled, labels(pack.vehicles.names))
    rail_rows = [
        Row(replace(pack.rails.parts(id)[0], groups=(id,)), style.model if style else None)
        for id, style in chosen.items()
        if id in pack.rails
    ]
    if rail_rows:
        tables.append(PartTable("Rails", rail_rows))
    listed: tuple[object, ...] = ()
    clicked: mm.Hit | None = None

    def list_parts() -> None:
        nonlocal listed
        false = false_conditions(ride.doors > 0, live.backwards, live.at_depot)
        if listed != (false, _instancing(), clicked):
            listed = (false, _instancing(), clicked)
            for index, table in enumerate(tables):
                table.show(false, _instancing(), clicked, folded=index > 0)

    @scene.on_click
    def mark_part(hit: mm.Hit | None) -> None:
        nonlocal clicked
        clicked = hit if hit and hit.name != "ground" else None
        list_parts()

    @scene.on_frame
    def frame(t: float, dt: float) -> None:
        if place.metres != ride.metres:
            ride.distance = ride.metres = place.metres
        ride.advance(t, live.speed_kmh / 3.6 * (-1 if live.backwards else 1), live.doors)
        if place.metres != ride.metres:
            place.metres = ride.metres
        _set_night(scene, live.night)
        ride.carry(scene.camera, cars[0].length if cars else 0.0)
        trains.draw(
            ride.distance,
            doors=ride.doors,
            opening=live.doors,
            backwards=live.backwards,
            at_depot=live.at_depot,
            route=route(),
        )
        list_parts()

    list_parts()
    return scene


def _drawable(pack: Pack) -> dict[str, list[str]]:
    return {
        kind: [id for id in catalog if any(not part.not_drawn for part in catalog.parts(id))]
        for kind, catalog in pack.catalogs.items()
    }


def _why_nothing(pack: Pack) -> str:
    if pack.repaints and not pack.jar:
        return f"It only repaints MTR's own trains. To see them, {OPEN_THE_JAR}."
    # Neither a warning nor a fault of pack.mcmeta need have anything to do with it.
    errors = (each for each in pack.problems if each.severity == "error")
    parts = (part for each in pack.catalogs.values() for id in each for part in each.parts(id))
    causes = [
        *(f"{each.file}: {each.message}" for each in errors if not each.file.endswith(".mcmeta")),
        *(f"{part.file}: {part.field}: {part.not_drawn}" for part in parts),
        *("{file}: {id}: {reason}".format(**each) for each in pack.report()["unsupported"]),
    ]
    return causes[0] if causes else "It lists no vehicles, rails or objects."


def _list_contents(pack: Pack) -> None:
    counts = {kind.title(): len(catalog) for kind, catalog in pack.catalogs.items()}
    counts["Repaints without a base"] = len(pack.repaints)
    rows = {kind: str(count) for kind, count in counts.items() if count}
    mm.page.table("Pack", rows | {"MTR's jar": pack.jar or "not opened"})
    mm.page.problems(pack.problems)
    if pack.repaints:
        repaints = [(each.name, each.base, each.texture_id) for each in pack.repaints.values()]
        mm.page.table("Repaints", repaints, ("Name", "Base", "Texture"))


def _load(files: OpenFiles) -> Pack:
    cache = mm.page.cache
    if "pack" not in cache:
        jar = cache["jar"].files if "jar" in cache else None
        given = [each.pack_files for each in files.sources]
        cache["pack"] = load_pack(jar, *given) if jar else load_pack(*given)
    pack: Pack = cache["pack"]
    return pack


def _name_the_page(pack: Pack, files: OpenFiles) -> None:
    unnamed = {each.path.name for each in files.sources if each.came_together}
    if unnamed or len(files.sources) > 1:
        names = ["Resource pack" if each in unnamed else each for each in pack.pack_names]
        mm.page.requests.title = " + ".join(names)


def _offer_to_forget_jar() -> None:
    jar, label = mm.page.cache.get("jar"), "Forget MTR's jar"
    if jar and jar.files:

        @mm.page.button(label)
        def forget() -> None:
            jar.forget()
            mm.page.remove(label)


def show_packs(files: OpenFiles) -> mm.Scene:
    pack = _load(files)
    drawable = _drawable(pack)
    has_track = bool(drawable["vehicles"] or drawable["rails"])
    banner = ""
    if not any(drawable.values()):
        banner = f"No model of this pack can be shown. {_why_nothing(pack)}"
        mm.page.note("Nothing to show", banner, "warning")
    _name_the_page(pack, files)
    _list_contents(pack)
    _offer_to_forget_jar()

    object_id = repaint_id = NONE
    if pack.objects:
        first = NONE if has_track or not drawable["objects"] else drawable["objects"][0]
        names = {NONE: "none"} | labels(pack.objects.names)
        object_id = mm.params(object=choices(names, first)).object
    if pack.repaints:
        names = {NONE: "none"} | labels({id: each.name for id, each in pack.repaints.items()})
        first = next(iter(pack.repaints)) if banner else NONE
        repaint_id = mm.params(repaint=choices(names, first)).repaint

    if repaint := pack.repaints.get(repaint_id):
        scene, mm.page.requests.subject = _show_repaint(repaint), "repaint"
        advice = "MTR has no such train." if pack.jar else f"To see the train, {OPEN_THE_JAR}."
        banner = banner or f"This is the texture of {repaint.name}, for {repaint.base}. {advice}"
    elif object_id in pack.objects:
        scene, mm.page.requests.subject = _show_object(pack, object_id), f"object {object_id}"
    else:
        scene = _show_train(pack)
    if banner:
        _add_banner(scene, banner)
    return scene
