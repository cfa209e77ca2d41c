"""What a drag or a click can do in place of moving the camera: select, cut and measure."""
