"""What a drag or a click can do in place of moving the camera: move, select, cut, measure."""
