import numpy as np

import manymesh as mm

bases = np.mgrid[-8:8, -8:8, :1].reshape(3, -1).T * 0.9
scene = mm.Scene(up="z", shadows=True)
arms = scene.add(mm.load("arm.urdf"), position=bases, color=mm.colormap(bases[:, 0], "coolwarm"))
goal = scene.add_points([(0.4, 0.4, 1.7)], radius=0.35, color="gold", draggable=True)


@scene.on_frame
def reach(t, dt):
    x, y, z = (goal.position - bases).T
    bend = np.arccos(np.minimum(np.sqrt(x * x + y * y + z * z) / 2, 0.95))
    arms.joints = np.c_[np.arctan2(y, x), np.arctan2(np.hypot(x, y), z) - bend, 2 * bend]
