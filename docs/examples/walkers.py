"""Sixteen four-legged robots in MuJoCo, shown as they are simulated. Click one to toss it.

pip install mujoco
python walkers.py
"""

import time

import mujoco
import numpy as np
import trimesh

import manymesh as mm

ROBOTS, STEP_S = 16, 0.002
CORNERS = [(1, 1), (1, -1), (-1, 1), (-1, -1)]


def leg(name, front, left):
    return f"""
    <body pos="{0.26 * front} {0.19 * left} 0">
      <joint name="{name} hip"/><geom size="0.035 0.03 0.1" pos="0 0 -0.09"/>
      <body pos="0 0 -0.18">
        <joint name="{name} knee"/><geom size="0.025 0.025 0.1" pos="0 0 -0.1"/>
      </body>
    </body>"""


def robot(n):
    legs = "".join(leg(f"{n}.{k}", *corner) for k, corner in enumerate(CORNERS))
    return f"""
    <body pos="{n % 4 * 1.5 - 2.25} {n // 4 * 1.2 - 1.8} 0.45">
      <freejoint/><geom size="0.32 0.15 0.06" density="400"/>{legs}
    </body>"""


servos = "".join(
    f'<position joint="{n}.{k} {joint}" kp="60" kv="2"/>'
    for n in range(ROBOTS)
    for k in range(4)
    for joint in ("hip", "knee")
)
model = mujoco.MjModel.from_xml_string(f"""
<mujoco>
  <option timestep="{STEP_S}" integrator="implicitfast"/>
  <default><geom type="box"/><joint axis="0 1 0"/></default>
  <worldbody><geom type="plane" size="0 0 1"/>{"".join(map(robot, range(ROBOTS)))}</worldbody>
  <actuator>{servos}</actuator>
</mujoco>""")
data = mujoco.MjData(model)
robot_of_box = np.arange(model.ngeom - 1) // 9  # The first geom is the floor.


def box_matrices():
    matrices = np.tile(np.eye(4), (model.ngeom - 1, 1, 1))
    matrices[:, :3, :3] = data.geom_xmat[1:].reshape(-1, 3, 3) * model.geom_size[1:, None]
    matrices[:, :3, 3] = data.geom_xpos[1:]
    return matrices


def trot(phase):
    """Each servo's angle. Diagonal legs move together, and a shorter stride on one side turns."""
    angle = phase + np.arange(ROBOTS)[:, None] + [0, np.pi, np.pi, 0]
    lift = np.maximum(np.cos(angle), 0)
    hip = 0.35 - 0.25 * np.sin(angle) * [0.4, 1, 0.4, 1] + 0.3 * lift
    return np.stack([hip, -0.7 - 0.6 * lift], axis=-1).ravel()


mujoco.mj_forward(model, data)
live = mm.live_params(pace_hz=mm.Range(2.0, 0, 4))
scene = mm.Scene(up="z", shadows=True, sky=True)
cube = trimesh.creation.box((2, 2, 2))
scene.add(cube, name="floor", position=(0, 0, -0.05), scale=(90, 90, 0.05), color="#8a9484")
boxes = scene.add(cube, name="robots", matrix=box_matrices(), color=mm.colormap(robot_of_box))
scene.camera.look_at((0, 0, 0), eye=(3.8, -4.4, 2.6))


@scene.on_click
def toss(hit):
    if hit and hit.set is boxes:
        data.qvel.reshape(ROBOTS, -1)[robot_of_box[hit.index], 2] += 4


scene.show()
phase, start_s = 0.0, time.monotonic()
while True:
    with scene.atomic():  # So `toss` runs only between two steps.
        phase += 2 * np.pi * live.pace_hz * STEP_S
        data.ctrl = trot(phase)
        mujoco.mj_step(model, data)
        boxes.matrix = box_matrices()
        scene.camera.follow((*data.geom_xpos[1:, :2].mean(axis=0), 0))
        scene.overlay.text(f"{data.time:.1f} s, {data.ncon} contacts", 12, 12, color="#123")
    time.sleep(max(0, start_s + data.time - time.monotonic()))
