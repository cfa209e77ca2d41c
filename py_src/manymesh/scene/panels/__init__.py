"""What a script shows beside the canvas, and its parameters."""
