from manymesh.testing.pictures import pixels


def test_three_js_and_manymesh_hide_each_other_in_one_depth_buffer(pages, assert_picture):
    page = pages.open(None, {"t": 1}, path="demos/shared-canvas.html", size=(480, 270))

    def drawn(*order):
        page.page.evaluate("(order) => manymesh.draw(order)", list(order))
        return page.screenshot()

    both, swapped = drawn("three", "manymesh"), drawn("manymesh", "three")
    knot, cubes, together = (
        pixels(png).astype(int) for png in (drawn("three"), drawn("manymesh"), both)
    )

    # The knot is orange and the cubes are blue.
    overlap = (knot[..., 0] > knot[..., 2] + 40) & (cubes[..., 2] > cubes[..., 0] + 40)
    assert (together == knot).all(axis=2)[overlap].sum() > 300
    assert (together == cubes).all(axis=2)[overlap].sum() > 300
    assert_picture(both, swapped, tolerance=0, max_fraction=0.0002)  # Samples at equal depth.
    assert_picture(both, "shared_canvas")
