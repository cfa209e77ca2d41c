"""What exists: instance sets, camera, light, overlay. No GL."""
