"""Generated OBJ files read back as what was written."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manymesh.formats.files import FileSet
from manymesh.formats.obj import parse as obj_parse
from manymesh.formats.readers import read_model
from manymesh.formats.steps import finish

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
number = st.floats(-1000, 1000, width=32)
corner = st.tuples(
    st.tuples(number, number, number), st.none() | st.tuples(number, number), st.booleans()
)
name = st.sampled_from(["a", "b c", "Tür", "车门", "x#y"])
face = st.tuples(name, name, st.tuples(corner, corner, corner))


def read(data):
    return finish(read_model(FileSet.of({"a.obj": data}), "a.obj"))


@seeded
@given(
    faces=st.lists(face, min_size=1, max_size=8),
    blank=st.sampled_from([" ", "\t", "  ", " \\\n"]),
    ending=st.sampled_from(["\n", "\r\n", "\r", " # note\n\n  "]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    block_bytes=st.sampled_from([1, 60, 1 << 20]),
)
def test_triangles_round_trip(faces, blank, ending, encoding, block_bytes):
    lines, expected, written = [], {}, 0
    for group, material, corners in faces:
        lines += [["g", group], ["usemtl", material]]
        words = []
        for at, (position, uv, counts_back) in enumerate(corners):
            lines += [["v", *position], ["vt", *(uv or (9, 9))]]
            index = at - 3 if counts_back else written + at + 1
            words.append(f"{index}/{index}" if uv else index)
            u, v = uv or (0, 0)
            expected.setdefault((group, material), []).append([*position, u, 1 - v])
        lines.append(["f", *words])
        written += 3
    text = ending.join(blank.join(map(str, line)) for line in lines)

    with mock.patch.object(obj_parse, "_BLOCK_BYTES", block_bytes):
        model = read(text.encode(encoding))

    assert [(part.group, part.material.name) for part in model.parts] == list(expected)
    for part, rows in zip(model.parts, expected.values(), strict=True):
        mesh, rows = part.mesh, np.array(rows, np.float32)
        assert (mesh.positions[mesh.indices.ravel()] == rows[:, :3]).all()
        if mesh.uvs is None:
            assert (rows[:, 3:] == (0, 1)).all()
        else:
            assert (mesh.uvs[mesh.indices.ravel()] == rows[:, 3:]).all()


@st.composite
def stars(draw):
    radii = np.array(draw(st.lists(st.integers(1, 9), min_size=4, max_size=40)))
    angles = np.arange(len(radii)) * 2 * np.pi / len(radii)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


@st.composite
def skylines(draw):
    """Outlines full of repeated corners, and of corners in line with each other."""
    spans = draw(
        st.lists(st.tuples(st.integers(-3, -1), st.integers(0, 3)), min_size=1, max_size=12)
    )
    below = [(x + side, low) for x, (low, _) in enumerate(spans) for side in (0, 1)]
    above = [(x + side, high) for x, (_, high) in enumerate(spans) for side in (0, 1)]
    return np.array(below + above[::-1], float)


@seeded
@given(outline=stars() | skylines(), start=st.integers(0, 40), seed=st.integers(0, 99))
def test_polygons_in_any_plane_keep_their_area_and_side(outline, start, seed):
    outline = np.roll(outline, start, axis=0)
    xs, ys = outline.T
    area = (xs * np.roll(ys, -1) - ys * np.roll(xs, -1)).sum() / 2
    axes = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0] if seed else np.eye(3)
    text = "".join(f"v {x:.6f} {y:.6f} {z:.6f}\n" for x, y, z in outline @ axes[:2])

    model = read(f"s off\n{text}f {' '.join(map(str, range(1, len(xs) + 1)))}".encode())

    assert (model.triangles, model.problems) == (len(xs) - 2, ())
    assert model.area == pytest.approx(area, rel=1e-4)
    assert np.allclose(model.parts[0].mesh.normals, np.cross(*axes[:2]), atol=1e-4)
