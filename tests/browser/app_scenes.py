"""The scene that the page's tests share: three flat squares, red, green and blue."""

from manymesh.testing.pictures import pixels

SQUARE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n"
SCRIPT = """\
import numpy as np, manymesh as mm
from palette import COLORS
p = mm.params(count=mm.Range(3, 0, 3), back="#000000", label=["<b>one</b>", "two"])
live = mm.live_params(shown=mm.Range(3, 0, 3))
scene = mm.Scene(background=p.back)
xyz = np.array([[0, 0, 0], [-4, 0, 0], [4, 0, 0]])[: p.count]
row = scene.add(mm.load("square.obj"), position=xyz, color=COLORS[: p.count], unlit=True,
                keys=COLORS[: p.count], name="squares")
scene.camera.look_at((0, 0, 0), eye=(0, 0, 20))
events = []
scene.on_click(lambda hit: events.append(["click", hit and hit.key]))
scene.on_hover(lambda hit: events.append(["hover", hit and hit.key]))
scene.on_key(events.append)
print("loaded", p.label)
mm.page.table(p.label, {"name": "<img src=x>"})

@mm.page.button("Remove the first")
def remove():
    row.remove(row.ids[:1])

@scene.on_frame
def step(t, dt):
    row.draw_limit = live.shown
"""
BESIDE = {"square.obj": SQUARE, "palette.py": "COLORS = ['#ff0000', '#00ff00', '#0000ff']"}
RED, GREEN, BLUE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)


def ask(page, expression):
    """Evaluates Python among the running script's globals."""
    return page.python("import sys; eval(text, vars(sys.modules['__scene__']))", text=expression)


def point(page, world_x=0.0):
    """Where the script's own camera shows a point on the x axis, in the page's CSS pixels."""
    box = page.page.locator("canvas").bounding_box()
    per_unit = box["height"] / (2 * 20 * 0.4663)  # The tangent of half the field of view.
    return box["x"] + box["width"] / 2 + world_x * per_unit, box["y"] + box["height"] / 2


def color_at(page, world_x=0.0):
    ratio = page.page.evaluate("devicePixelRatio")
    x, y = point(page, world_x)
    return tuple(pixels(page.screenshot())[int(y * ratio), int(x * ratio)].tolist())


def query(page):
    return page.page.evaluate("location.search")


def visit(page, address):
    """Follows a link as a new visitor would, but without starting Python again."""
    page.page.evaluate(
        """async (address) => {
          history.replaceState(null, "", "?scene=nothing");
          dispatchEvent(new PopStateEvent("popstate"));
          history.replaceState(null, "", address);
          dispatchEvent(new PopStateEvent("popstate"));
          await manymesh.step(0);
        }""",
        address,
    )


def centre(image):
    return image[len(image) // 2, image.shape[1] // 2].tolist()


def middle(page):
    """The colour at the centre of its canvas."""
    return centre(pixels(page.page.locator("canvas").first.screenshot()))
