"""What a pick asks of a context that draws pixels. The mock checks the calls, and reads zeros."""

import numpy as np
import pytest
from drawn import Rig, cube, field, has_module

import manymesh as mm
from manymesh.gl import constants as C


def id_draws(rig, x=320, y=180):
    rig.frame()
    rig.gl.clear_log()
    rig.gl.draws_pixels = True
    assert rig.renderer.pick(x, y) is None
    assert all(has_module(draw, "output/ids") for draw in rig.gl.draws)
    return rig.gl.draws


def test_it_draws_only_what_is_near_the_pointer_and_keeps_nothing():
    rig = Rig(eye=(0, 900, 1))
    rig.scene.add(cube(), position=field(100_000, 300), scale=3)

    assert 0 < sum(draw.instances for draw in id_draws(rig)) < 500
    objects = rig.gl.live_objects()
    assert id_draws(rig, 330, 170) and rig.gl.live_objects() == objects
    assert not id_draws(rig, 2, 2) and not rig.gl.calls


def test_glass_hides_what_is_behind_it():
    rig = Rig()
    rig.scene.add(cube(alpha_mode="blend", depth_write=False))

    (draw,) = id_draws(rig)

    assert draw.state[C.DEPTH_WRITEMASK] and not draw.state[C.BLEND]


@pytest.mark.parametrize("own_uniforms", [{}, {"gain": lambda serial: 1}])
def test_glass_with_more_inputs_than_locations_is_drawn_and_picked(own_uniforms):
    rig, mesh = Rig(), cube().parts[0].mesh
    mesh = mm.Mesh(mesh.positions, mesh.indices, uvs=mesh.uvs, colors=np.ones((8, 4)))
    material = mm.Material(alpha_mode="blend", vertex_hook="uv.x += float(gl_InstanceID);")
    fields = {"attributes": dict.fromkeys("abcd", (1, 2)), "layer": [0, 1]}
    rig.scene.add(mesh, position=[(0, 0, 0), (0, 0, 2)], material=material, **fields)
    rig.scene.add(cube(alpha_mode="blend", object_uniforms=own_uniforms))

    assert sum(draw.instances for draw in id_draws(rig)) == 3
