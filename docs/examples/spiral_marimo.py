"""A slider beside a view. Run it with: marimo edit docs/examples/spiral_marimo.py"""

import marimo

app = marimo.App()


@app.cell
def _():
    import marimo as mo
    import numpy as np

    import manymesh as mm

    return mm, mo, np


@app.cell
def _(mo):
    turns = mo.ui.slider(1, 20, value=5, label="Turns")
    return (turns,)


@app.cell
def _(mm, mo, np, turns):
    # marimo runs this cell again at each move of the slider. The view keeps your camera.
    height = np.linspace(0, 10, 2000)
    angle = height / 10 * turns.value * 2 * np.pi
    scene = mm.Scene()
    xyz = np.column_stack([4 * np.cos(angle), height, 4 * np.sin(angle)])
    scene.add_points(xyz, color=mm.colormap(height))
    mo.vstack([turns, scene.show()])
    return (scene,)


if __name__ == "__main__":
    app.run()
