import numpy as np

import manymesh as mm

k = np.arange(12)[:, None]  # An alpha helix of alanine, in cylindrical coordinates.
yz = np.exp(1j * np.radians(100 * k + (-27, 0, 27, 20, -18))) * (1.55, 2.28, 1.68, 1.92, 3.3)
xyz = np.dstack([1.5 * k + (-0.9, 0, 1.1, 2.3, -0.8), yz.real, yz.imag]).reshape(-1, 3)
names = [f"Ala {i + 1} {atom}" for i in range(12) for atom in ("N", "CA", "C", "O", "CB")]
rmsf = 0.4 + (xyz[:, 0] / 7 - 1.2) ** 2 + abs(yz).ravel() / 10
first, second = np.nonzero(np.triu(np.linalg.norm(xyz[:, None] - xyz, axis=2) < 1.7, 1))
scene = mm.Scene("white")
scene.add_points(xyz, radius=0.42, color=mm.colormap(rmsf, "plasma", 0, 2.5), tooltip=names)
scene.add_segments(xyz[first], xyz[second], radius=0.15, color="silver")
scene.colorbar("plasma", 0, 2.5, label="RMSF (Å)")
scene.camera.view("front")
