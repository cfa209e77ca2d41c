"""Shows what the user opened: a model, a model and its table, a saved scene, or MTR packs."""

from pathlib import Path

import manymesh as mm
from manymesh.gallery.viewer.files import OpenFiles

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
    from manymesh.wire.archive import begin_loading

    saved = begin_loading(path)  # The page draws it while it reads the rest.
    if controls := saved.page.controls:  # Their callbacks are not saved, so they would do nothing.
        saved.page.table("Parameters", {name: by.values[name] for name, by in controls.items()})
    mm.page.requests.title = path.stem
    return saved


def show() -> mm.Scene:
    path, cache = mm.page.opened, mm.page.cache
    if path is None:
        return invite()
    files: OpenFiles = cache.setdefault("files", OpenFiles.of(path))
    if files.main.kind == "scene":
        return show_saved(path)
    if files.are_packs:
        from manymesh.gallery.viewer.pack import show_packs

        return show_packs(files)
    from manymesh.gallery.viewer.model import show_model

    return show_model(files)


scene = show()
