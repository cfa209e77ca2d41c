"""Draw many copies of a mesh in a web page, from Python."""
