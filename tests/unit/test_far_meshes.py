"""Survey coordinates keep their precision, whichever way they come in."""

import numpy as np
import pytest
import trimesh

import manymesh as mm
from manymesh.formats.convert import as_model

SITE = np.array([385_000.05, 6_671_458.1, 12.0])
POST = SITE + np.array([[0, 0, 0], [0, 0.2, 0], [0, 0.2, 2]])
WAYS_IN = {
    "mesh": lambda: mm.Mesh(POST, [[0, 1, 2]]),
    "lists": lambda: mm.Mesh(POST.tolist(), [[0, 1, 2]]),
    "with an unused vertex": lambda: mm.Mesh([*POST, (0, 0, 0)], [[0, 1, 2]]),
    "part": lambda: mm.Part(mm.Mesh(POST, [[0, 1, 2]]), placements=[np.eye(4)]),
    "trimesh": lambda: trimesh.Trimesh(POST, [[0, 1, 2]]),
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_a_post_at_survey_coordinates_keeps_its_width(way):
    model = as_model(WAYS_IN[way]()).with_material(color="red")
    assert np.abs(model.bounds - POST[[0, 2]]).max() < 1e-6
    assert model.area == pytest.approx(0.2)
    mesh = model.parts[0].mesh
    assert mesh.positions.dtype == np.float32
    assert mesh.positions[mesh.indices[0], 2].tolist() == [12, 12, 14]


def test_a_mesh_gives_back_the_positions_that_it_was_given():
    far = mm.Mesh(POST, [[0, 1, 2]])
    assert (far.positions == POST).all() and (far.bounds == POST[[0, 2]]).all()
    assert mm.Part(far).mesh is mm.Part(far).mesh


def test_a_large_mesh_around_the_origin_is_left_alone():
    mesh = mm.Mesh((POST - SITE) * 1e5, [[0, 1, 2]])
    assert (mm.Part(mesh).mesh, mm.Part(mesh).placements) == (mesh, None)
