"""Shows what the user opened: a model, a model and its table, a saved scene, or MTR packs."""

from pathlib import Path

import manymesh as mm
from manymesh.formats.opening import gather

INVITATION = "Drop a model, a CSV table, both, or MTR resource packs here"


def invite() -> mm.Scene:
    empty = mm.Scene()
    mm.page.note("Viewer", f"{INVITATION}. Folders and zips work too. Nothing leaves the browser.")

    @empty.on_frame
    def draw(t: float, dt: float) -> None:
        with empty.overlay.pose(anchor="center"):
            empty.overlay.text("Drop a file, folder or zip here", 0, 0, size=18, align="center")

    return empty


def show_saved(path: Path) -> mm.Scene:
    saved = mm.Scene.load(path)
    if controls := saved.page.controls:  # Their callbacks are not saved, so they would do nothing.
        saved.page.table("Parameters", {name: by.values[name] for name, by in controls.items()})
    mm.page.requests.title, mm.page.requests.start_s = path.stem, saved.time
    return saved


def show() -> mm.Scene:
    path, cache = mm.page.opened, mm.page.cache
    if path is None:
        return invite()
    if path.suffix.lower() == ".mmscene" and not path.is_dir():
        return show_saved(path)
    if "source" not in cache:
        source = gather(path)
        if source.entry is None or source.entry.lower().endswith(".json"):
            from manymesh.rail.mtr import is_pack, load_pack

            if source.entry is not None or is_pack(source.files):
                jar = cache["jar"].files if "jar" in cache else None
                given = source.files if source.entry is None else path
                cache["pack"] = load_pack(jar, given) if jar else load_pack(given)
        cache["source"] = source
    if "pack" in cache:
        from manymesh.gallery.viewer.pack import show_pack

        return show_pack(cache["pack"])
    from manymesh.gallery.viewer.model import show_model

    return show_model(cache["source"])


scene = show()
