"""`scene.show`: a scene in this process, watched by pages. It runs natively only."""
