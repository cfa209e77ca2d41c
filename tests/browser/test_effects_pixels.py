"""Effects and the overlay on a real context."""

import base64
import textwrap
from pathlib import Path

import numpy as np
import pytest

NEW_CANVAS = """async () => {
  const { createBridge } = await import("./bridge.js");
  window.canvas = Object.assign(document.createElement("canvas"), { width: 320, height: 180 });
  const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true });
  window.loss = gl.getExtension("WEBGL_lose_context");
  pyodide.globals.set("bridge", createBridge(gl, pyodide));
}"""
LOSE_AND_RESTORE = """async () => {
  const event = (name) =>
    new Promise((done) => canvas.addEventListener(name, () => setTimeout(done), { once: true }));
  loss.loseContext();
  await event("webglcontextlost");
  loss.restoreContext();
  await event("webglcontextrestored");
}"""
BOTH_PATHS = pytest.mark.parametrize("instancing", [True, False])


@pytest.fixture(scope="module")
def page(module_pages):
    page = module_pages.bare()
    page.page.evaluate(NEW_CANVAS)
    page.python(Path(__file__).with_name("effects_stage.py").read_text())
    return page


@pytest.fixture
def shoot(page):
    def shoot(code, **options):
        """Runs code that sets `scene`, and draws it."""
        arguments = "".join(f", {name}={value}" for name, value in options.items())
        data = page.python(f"{textwrap.dedent(code)}\nshoot(scene{arguments})")
        return np.frombuffer(base64.b64decode(data), np.uint8).reshape(180, 320, 3)

    yield shoot
    assert page.take_errors() == []


def box_of(mask):
    """x0, y0, x1, y1."""
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def shade(picture):
    return picture[..., 0] < 195  # Between the ground in the sun and in the sky's light alone.


@pytest.mark.parametrize("effect", ["", "shadows=True", "msaa=0", "msaa=2", "bloom=True"])
def test_an_unlit_colour_reaches_the_screen_unchanged(shoot, effect):
    picture = shoot(f"""
        scene = facing("#102030", {effect})
        scene.add(CARD, color="#c86432", unlit=True)
    """)

    assert picture[90, 160].tolist() == [200, 100, 50]
    assert picture[0, 0].tolist() == [16, 32, 48]


@pytest.mark.parametrize(("effect", "smooth"), [("msaa=0", 0), ("", 1), ("bloom=True", 1)])
def test_msaa_decides_whether_edges_are_smooth(shoot, effect, smooth):
    picture = shoot(f"""
        scene = facing({effect})
        scene.add(CARD, color="#888", unlit=True, scale=9, rotation=(0, 0, 0.1, 0.995))
    """)

    assert (len(np.unique(picture)) > 2) == smooth


@BOTH_PATHS
@pytest.mark.parametrize("origin", [0, 10_000_000])
@pytest.mark.parametrize("way_in", ["add", "draw"])
def test_a_caster_outside_the_view_casts(shoot, instancing, origin, way_in):
    code = f"""
        scene = ground({origin})
        scene.{way_in}(CARD, position=({origin} + 52, 50, {origin} + 1), rotation=FLAT, scale=4)
    """
    picture = shoot(code, instancing=instancing)

    assert box_of(shade(picture)) == pytest.approx((160, 80, 200, 120), abs=1)
    lit = picture[:, :150]
    assert lit.min() == lit.max(), "open ground must not shadow itself"


@BOTH_PATHS
def test_a_cutout_casts_its_holes_and_glass_casts_nothing(shoot, instancing):
    code = """
        scene = ground()
        pixels = np.full((3, 3, 4), 255, np.uint8)
        pixels[1, 1, 3] = 0
        holed = mm.Texture(pixels=pixels)
        frame = mm.Material(texture=holed, alpha_mode="cutout", filter="nearest")
        scene.add(CARD, position=(50, 50, 0), rotation=FLAT, scale=6, material=frame)
        scene.add(CARD, position=(40, 50, 0), rotation=FLAT, scale=6, color=(1, 1, 1, 0.5))
    """
    shadow = shade(shoot(code, instancing=instancing))

    assert box_of(shadow) == pytest.approx((130, 60, 190, 120), abs=1)
    assert box_of(~shadow[65:115, 135:185]) == pytest.approx((15, 15, 35, 35), abs=1)


@pytest.mark.parametrize("origin", [0, 10_000_000])
def test_shadow_edges_are_soft_and_stand_still_as_the_camera_moves(shoot, origin):
    first = shoot(f"""
        scene = ground({origin})
        scene.shadows = 600
        turned = 0, 0.26, 0, 0.966
        scene.add(BOX, position=({origin} + 50, 50, {origin}), scale=4, rotation=turned)
    """).astype(int)
    assert len(np.unique(first)) > 20

    for pixels in (1, 4, 13):
        moved = shoot(f"scene.camera.follow(({origin} + {pixels} / 10, 0, {origin}))")
        assert np.abs(moved[:, :-pixels] - first[:, pixels:]).max() <= 2


def test_fog_takes_the_background_by_distance(shoot):
    picture = shoot("""
        scene = facing("#0000ff", fog=(10, 30))
        for x, z in (-3, 0), (0, -11), (20, -30):
            scene.add(CARD, position=(x, 0, z), scale=2, color="#f00", unlit=True)
    """)

    near, halfway, far = picture[90, [130, 160, 206]].tolist()
    assert (near, far) == ([255, 0, 0], [0, 0, 255])
    assert halfway == pytest.approx([188, 0, 188], abs=1)  # Half of each, in linear light.


@pytest.mark.parametrize("up", ["y", "z"])
def test_the_sky_has_its_sun_where_the_light_comes_from_and_stars_at_night(shoot, up):
    aim = "scene.camera.look_at(scene.light.sun_direction, eye=(0, 0, 0))"
    day = shoot(f"scene = mm.Scene(sky=True, up={up!r}); scene.light.time_of_day = 8; {aim}")
    night = shoot(f"scene.light.time_of_day = 21; {aim}")

    assert day[90, 160].tolist() == [255] * 3 and night[90, 160].min() > 200
    assert day[0, 0, 0] < day[-1, 0, 0] < day[-1, 0, 2]
    for picture, starry in (day, False), (night, True):
        brighter_than_left = np.diff(picture[:, :130, 1].astype(int), axis=1) > 20
        assert (brighter_than_left.sum() > 10) == starry


@BOTH_PATHS
@pytest.mark.parametrize("floats", [True, False])
def test_only_emitted_light_blooms_and_only_where_it_is_seen(shoot, instancing, floats):
    code = f"""
        class WithoutFloats(WebGL):
            def __init__(self):
                super().__init__(bridge)
                self.getExtension = lambda name: False
        own = mm.Renderer(gl if {floats} else WithoutFloats(), (WIDTH, HEIGHT))
        scene = facing(bloom=True)
        lamp = mm.Material(color="#000", emissive="#f00", emissive_strength=4)
        scene.add(CARD, position=[(-11, 0, 0), (11, 0, 0)], scale=2, material=lamp)
        scene.add(CARD, position=(11, 0, 0.01), scale=3, color="#000", unlit=True)
        scene.add(CARD, scale=2, color="#0f0", unlit=True)
    """
    picture = shoot(code, renderer="own", instancing=instancing)
    shoot(f"assert len(own.problems) != {floats}; own.dispose(); renderer.reload()")

    red = picture[90, :, 0].tolist()
    assert red[50] > 235 and red[50] > red[63] > red[70] > red[85] > 0
    assert not picture[:, 230:].any()
    assert picture[90, 173, 1] == 0 and picture[90, 160, 1] == 243
    assert (picture[90, 50, 1] > 100) == floats, "only HDR burns out towards white"


def test_glass_blends_alike_with_and_without_bloom(shoot):
    for bloom in False, True:
        picture = shoot(f"""
            scene = facing(bloom={bloom})
            colors = [(1, 0, 0, 0.5), (0, 1, 0, 0.5), (0, 0, 1, 0.5)]
            scene.add(CARD, position=[(0, 0, z) for z in range(3)], color=colors, unlit=True)
        """)
        assert picture[90, 160].tolist() == pytest.approx([32, 64, 128], abs=2)


def test_an_added_pass_reads_colour_and_depth(shoot):
    picture = shoot("""
        scene = facing("#204060")
        scene.add(CARD, position=(0, 4, 0), scale=2, color="#f00", unlit=True)
        @scene.add_pass
        def invert_meshes(frame):
            step = frame.add_pass("invert")
            inputs = {"image": step.read(frame.color), "depth": step.read(frame.depth)}
            frame.color = into = step.create("inverted")
            glsl = '''color = texture(image, uv);
                if (texture(depth, uv).r < 1.0) color.rgb = 1.0 - color.rgb;'''
            step.execute(lambda run: run.fullscreen(glsl, into, **inputs))
    """)

    assert picture[[50, 130], 160].tolist() == [[0, 255, 255], [32, 64, 96]]


def test_an_error_in_an_added_pass_names_it_and_the_line(shoot):
    with pytest.raises(Exception, match="pass 'mine', line 2: 'colour'"):
        shoot("""
            scene = facing()
            @scene.add_pass
            def broken(frame):
                step = frame.add_pass("mine")
                frame.color = into = step.create("out")
                step.execute(lambda run: run.fullscreen("// a typo\\ncolour = vec4(1);", into))
        """)


def test_with_bloom_a_shared_context_still_shares_its_depth(shoot):
    shoot("""
        scene = facing("#000080")  # The host's picture.
        scene.add(CARD, position=[(x, 0, 0) for x in (-8, 0, 8)], scale=6, color="#0f0", unlit=True)
    """)
    code = """
        guest = mm.Renderer(gl, shared=True)
        scene = facing(bloom=True, shadows=True)
        scene.add(CARD, position=[(-8, 0, -0.1), (0, 0, 0.1)], scale=2, color="#800", unlit=True)
        scene.add(CARD, position=(8, 0, 0.1), scale=2, color=(1, 0, 0, 0.5), unlit=True)
        scene.overlay.rect(0, 0, 4, 4)
    """
    picture = shoot(code, renderer="guest")
    shoot("guest.dispose()")

    behind, in_front, glass, open_air = picture[90, [80, 160, 240, 310]].tolist()
    assert (behind, in_front, open_air) == ([0, 255, 0], [136, 0, 0], [0, 0, 128])
    assert glass == pytest.approx([128, 127, 0], abs=1) and picture[1, 1].min() == 255


@pytest.mark.parametrize("pixel_ratio", [1, 2])
def test_a_scissor_follows_a_scaled_pose(shoot, pixel_ratio):
    code = """
        scene = facing()
        o = scene.overlay
        with o.pose((10, 20), scale=(3, 2)), o.scissor(5, 5, 20, 10):
            o.rect(0, 0, 100, 100, "#c86432")
    """
    picture = shoot(code, pixel_ratio=pixel_ratio)

    expected = np.zeros_like(picture)
    expected[30 * pixel_ratio : 50 * pixel_ratio, 25 * pixel_ratio : 85 * pixel_ratio] = (
        200,
        100,
        50,
    )
    assert np.array_equal(picture, expected)


@pytest.mark.parametrize("blur", [2, 5, 12])
def test_a_stratum_blurs_what_is_beneath_by_its_radius_and_not_what_is_above(shoot, blur):
    picture = shoot(f"""
        scene = facing()
        o = scene.overlay
        with o.pose((160, 0), rotate_rad=0.2):  # Slanted, to meet the texels at every phase.
            o.rect(0, -200, 400, 600)
        with o.scissor(0, 0, 320, 140):
            o.stratum(blur={blur})
        o.rect(150, 0, 20, 10, "#f00")
    """).astype(float)

    slope = np.diff(picture[40:120, :, 0]) / 255
    edge_x = 159 - np.tan(0.2) * np.arange(40.5, 120)[:, None]
    sigma = np.sqrt((slope * (np.arange(319) - edge_x) ** 2).sum(axis=1).mean()) * np.cos(0.2)
    assert sigma == pytest.approx(blur, rel=0.15)
    assert picture[160, [125, 129], 0].tolist() == [0, 255]
    assert (picture[:10, 150:170] == (255, 0, 0)).all()


@pytest.mark.parametrize("text", ["Hg 12", "Привет", "東京", "محطة مصر", "ภาษา", "e\u0301"])
def test_text_has_the_browser_s_own_glyphs(shoot, page, text):
    picture = shoot(
        f"scene = facing(); scene.overlay.text({text!r}, 20, 20, size=50, color='#0f0')"
    )
    expected = page.page.evaluate(
        """(text) => {
          const pen = new OffscreenCanvas(320, 180).getContext("2d");
          Object.assign(pen, { font: "50px sans-serif", fontKerning: "none" });
          pen.fillText(text, 20, 68);
          return [...pen.getImageData(0, 0, 320, 180).data.filter((_, at) => at % 4 === 3)];
        }""",
        text,
    )
    ours, theirs = picture[..., 1] > 127, np.reshape(expected, (180, 320)) > 127

    assert not picture[..., ::2].any()
    assert box_of(ours) == pytest.approx(box_of(theirs), abs=2)
    assert (ours & theirs).sum() > 0.7 * (ours | theirs).sum()


@pytest.mark.parametrize(("name", "hour"), [("evening", 17.2), ("night", 21)])
def test_everything_at_once_on_both_paths(shoot, assert_picture, name, hour):
    instanced = shoot(f"scene = hud(village({hour}))")

    assert_picture(instanced, f"effects_{name}")
    assert_picture(shoot("", instancing=False), instanced)


def test_the_same_pixels_come_back_after_a_reload_and_after_a_lost_context(shoot, page):
    before = shoot("""
        scene = hud(village(17.2))
        scene.on_frame(lambda t, dt: scene.overlay.label("Halt", (0, 3, 0)))
    """)

    assert np.array_equal(shoot("renderer.reload()"), before)
    page.page.evaluate(LOSE_AND_RESTORE)
    assert np.array_equal(shoot(""), before)


def test_a_plain_scene_imports_no_effect(pages):
    page = pages.script("""
import manymesh as mm
scene = mm.Scene()
scene.add(mm.Mesh([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]]))
""")
    modules = page.python("import sys; list(sys.modules)")

    passes = {
        name.split(".")[-1] for name in modules if name.startswith("manymesh.render.effects.")
    }
    assert passes == {"context", "effect", "graph", "meshes", "plan"}
    assert not {"manymesh.render.overlay", "manymesh.gpu.target"} & set(modules)


@BOTH_PATHS
def test_parallel_rays_keep_sizes_depth_order_and_shadows(shoot, instancing):
    picture = shoot(
        """
        scene = ground()
        scene.camera.orthographic = True
        scene.add(BOX, position=(8, 12, -4), scale=2, color="#f00", unlit=True)  # Behind the eye.
        scene.add(BOX, position=(-8, 0.001, 4), scale=(2, 1e-4, 2), color="#0f0", unlit=True)
        """,
        instancing=instancing,
    )
    red, green = ((picture == color).all(axis=2) for color in [(255, 0, 0), (0, 255, 0)])
    assert (box_of(red), red.sum()) == ((230, 40, 250, 60), 400)
    assert (box_of(green), green.sum()) == ((70, 120, 90, 140), 400)
    assert box_of(shade(picture[:100])) == pytest.approx((100, 40, 140, 60), abs=2)


def test_parallel_rays_see_an_even_sky_and_an_even_fog(shoot):
    picture = shoot("""
        scene = facing(sky=True, fog=(0, 18))
        scene.camera.orthographic, scene.light.sun_direction = True, (0, 0.1, -1)
        scene.add(CARD, position=(0, -9, 0), scale=(40, 18, 1), color="#000", unlit=True)
    """).astype(int)
    assert np.ptp(picture[:89], axis=(0, 1)).max() <= 1
    assert np.ptp(picture[91:], axis=(0, 1)).max() <= 1
    assert 0 < picture[170, 9, 0] < picture[9, 9, 0] - 30


@pytest.mark.parametrize("camera", ["placed=True", "placed=False", "orthographic=True"])
def test_a_scene_looks_the_same_in_any_unit_of_length(shoot, camera):
    plain, tiny, huge = (shoot(f"scene = measured_in({u}, {camera})") for u in (1, 1e-10, 1e9))

    for picture in tiny, huge:
        # A cascade's size goes in steps, so the soft edge of a shadow may differ a little.
        difference = abs(picture.astype(int) - plain).max(axis=2)
        assert (difference > 24).mean() < 0.002 and difference.mean() < 0.5


def test_a_fine_grid_on_a_wide_floor_has_no_rim_but_the_floor_s(shoot):
    picture = shoot("""
        scene = mm.Scene("#000")
        scene.add_points([(-500, 0, -500), (500, 0, 500)], size_px=0)
        scene.grid(1)
        scene.camera.orthographic = True
        scene.camera.fov_degrees = 90
        scene.camera.look_at((0, 0, 0), eye=(0, 900, 0))
    """)
    lit = picture[95, :, 1].reshape(-1, 10)  # A pixel is ten units.

    assert (lit[10:22, [0, -1]].sum(axis=1) > 20).all() and not lit[:, 2:8].any()
