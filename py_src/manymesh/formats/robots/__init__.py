"""Robots: URDF files and MuJoCo models, as a Model with a rig."""
