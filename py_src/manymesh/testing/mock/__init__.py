"""MockGL, a strict WebGL2 without a GPU."""
