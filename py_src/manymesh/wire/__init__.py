"""A scene's change feed as bytes, and back, for sockets, notebooks and files. Only data crosses."""
