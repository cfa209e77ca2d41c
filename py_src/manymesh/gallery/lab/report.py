"""Runs a frame of the lab, and says on the page what happened in it."""

from typing import cast

import manymesh as mm
from manymesh.gallery.lab.grid import SPARE_VECTORS, STEPS, VERTICES, Grid, Setup
from manymesh.gallery.lab.probe import Attribute, Trace, attributes, differences
from manymesh.gl import constants as C
from manymesh.gl.protocol import GL

_LESSONS = {
    "uniforms": "One call draws the quad many times. Each copy finds its place in a uniform "
    "array, at gl_InstanceID.",
    "array": "The places now come from a buffer. A divisor of 1 makes an attribute advance once "
    "for each instance, not for each vertex.",
    "matrix": "An attribute holds at most four numbers, so a mat4 takes four locations. Each "
    "column needs its own pointer and its own divisor.",
    "no_divisor": "With no divisor the placement advances by vertex. Every instance reads the "
    "same six records, one for each corner, and draws the same smear.",
    "first_column": "A divisor belongs to a location, not to a variable. Columns 1 to 3 still "
    "advance by vertex, and the translation is in column 3.",
    "wrong_offset": "The pointer to the translation starts one float late. It reads y as x, and "
    "ends in the colour that follows.",
    "transposed": "NumPy stores rows and GLSL reads columns. Unswapped, the translation lands in "
    "w and acts as perspective. Every pointer is right: the fault is in the data.",
    "past_buffer": "The buffer holds fewer records than the draw asks for. Reads past its end "
    "give zeros or other records, as the device pleases.",
}
_TABLES = "Attributes", "GL calls of this frame"
_COLUMNS = ("attribute", "loc", "size", "stride", "offset", "divisor", "buffer")


class Lab:
    def __init__(self) -> None:
        self._grid: Grid | None = None
        self._baseline: tuple[Setup, list[Attribute]] | None = None

    def dispose(self) -> None:
        if self._grid:
            self._grid.dispose()
        self._grid = self._baseline = None

    def frame(
        self, gl: GL, size_px: tuple[int, int], step: str, fault: str, count: int
    ) -> dict[str, int]:
        if gl.getParameter(C.VIEWPORT) is None:  # The context is lost.
            return {}
        if self._grid is None or self._grid.gl is not gl or self._grid.epoch != gl.epoch:
            self.dispose()
            self._grid = Grid(gl)
        grid, setup = self._grid, Setup.showing(step, fault, count)
        sound = setup._replace(fault="none")
        if self._baseline is None or self._baseline[0] != sound:
            grid.prepare(gl, sound)
            self._baseline = sound, attributes(gl)

        trace = Trace(gl)
        grid.prepare(cast(GL, trace), setup)
        found, instances = attributes(gl), grid.instances(setup)
        grid.draw(cast(GL, trace), setup, size_px)

        for title in _TABLES:  # A section keeps its place, and notes that come later go above.
            mm.page.remove(title)
        number = list(STEPS).index(setup.step) + 1
        moved = f"Shown in step {number}, where it can happen.\n" if setup.step != step else ""
        mm.page.note("Lesson", moved + _LESSONS[setup.step if fault == "none" else fault])
        _report_limit(grid, count, instances)
        _report_overrun(gl, found, instances)
        _report_state(self._baseline[1], found)
        mm.page.table("GL calls of this frame", trace.lines)
        return {
            "draw_calls": 1,
            "instances_drawn": instances,
            "draws_without_instancing": instances,
            "triangles": 2 * instances,
            "uploaded_bytes": 0 if setup.step == "uniforms" else found[-1].buffer_size,
        }


def _report_limit(grid: Grid, count: int, instances: int) -> None:
    if instances == count:
        mm.page.remove("Uniform limit")
        return
    mm.page.note(
        "Uniform limit",
        f"{count:,} offsets do not fit. This device's MAX_VERTEX_UNIFORM_VECTORS is "
        f"{grid.uniform_vectors:,}, each element of an array takes a whole vector, and "
        f"{SPARE_VECTORS} are kept for other uniforms. A longer array would not link, so only "
        f"{instances:,} quads are drawn. An instanced array (step 2) has no such limit.",
        "warning",
    )


def _report_overrun(gl: GL, found: list[Attribute], instances: int) -> None:
    for each in found:
        end = each.bytes_read(VERTICES, instances)
        if end > each.buffer_size:
            error = gl.getError()
            mm.page.note(
                "Read past a buffer",
                f"Drawing {instances:,} instances reads {each.name} up to byte {end:,}, but its "
                f"buffer has {each.buffer_size:,}. getError() gives "
                f"{C.name_of(error) if error else 'NO_ERROR'}. WebGL2 need not report this, so "
                "the lab works it out from the table.",
                "error",
            )
            return
    mm.page.remove("Read past a buffer")


def _report_state(baseline: list[Attribute], found: list[Attribute]) -> None:
    changed = differences(baseline, found)
    if changed:
        row, field, old, new = changed[0]
        mm.page.note(
            "First difference",
            f"{found[row].name} (location {found[row].location}): {field.replace('_', ' ')} is "
            f"{new}, and {old} in the baseline.",
            "warning",
        )
    else:
        mm.page.remove("First difference")
    rows = [each[: len(_COLUMNS)] for each in found]
    mm.page.table("Attributes", rows, _COLUMNS, marked=[each.row for each in changed])
