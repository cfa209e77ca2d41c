"""`scene.save("a.glb")`: the present moment as binary glTF, for other programs."""
