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


legs = "".join(leg(k, *corner) for k, corner in enumerate(CORNERS))
joints = [f"{k} {joint}" for k in range(4) for joint in ("hip", "knee")]
servos = "".join(f'<position joint="{joint}" kp="60" kv="2"/>' for joint in joints)
model = mujoco.MjModel.from_xml_string(f"""
<mujoco>
  <option timestep="{STEP_S}" integrator="implicitfast"/>
  <default><geom type="box" rgba="1 1 1 1"/><joint axis="0 1 0"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1" group="3"/> <!-- Not drawn: they share one floor. -->
    <body pos="0 0 0.45"><freejoint/><geom size="0.32 0.15 0.06" density="400"/>{legs}</body>
  </worldbody>
  <actuator>{servos}</actuator>
</mujoco>""")
worlds = [mujoco.MjData(model) for _ in range(ROBOTS)]


def trot(phase):
    """Each servo's angle. Diagonal legs move together, and a shorter stride on one side turns."""
    angle = phase + np.arange(ROBOTS)[:, None] + [0, np.pi, np.pi, 0]
    lift = np.maximum(np.cos(angle), 0)
    hip = 0.35 - 0.25 * np.sin(angle) * [0.4, 1, 0.4, 1] + 0.3 * lift
    return np.stack([hip, -0.7 - 0.6 * lift], axis=-1).reshape(ROBOTS, -1)


live = mm.live_params(pace_hz=mm.Range(2.0, 0, 4))
scene = mm.Scene(up="z", shadows=True, sky=True)
scene.add(trimesh.creation.box((180, 180, 0.1)), position=(0, 0, -0.05), color="#8a9484")
grid = (np.indices((4, 4)).reshape(2, -1).T - 1.5) * (1.5, 1.2)
fleet = scene.add(mm.load(model), name="robots", position=grid, color=mm.colormap(range(ROBOTS)))
scene.camera.look_at((0, 0, 0), eye=(3.8, -4.4, 2.6))


@scene.on_click
def toss(hit):
    if hit and hit.set is fleet:
        worlds[hit.index].qvel[2] += 4


scene.show()
phase, start_s = 0.0, time.monotonic()
while True:
    with scene.atomic():  # So `toss` runs only between two steps.
        phase += 2 * np.pi * live.pace_hz * STEP_S
        for data, angles in zip(worlds, trot(phase), strict=True):
            data.ctrl = angles
            mujoco.mj_step(model, data)
        fleet.joints = qpos = np.array([data.qpos for data in worlds])
        scene.camera.follow((*qpos[:, :2].mean(axis=0), 0))
        contacts = sum(data.ncon for data in worlds)
        scene.overlay.text(f"{data.time:.1f} s, {contacts} contacts", 12, 12, color="#123")
    time.sleep(max(0, start_s + data.time - time.monotonic()))
