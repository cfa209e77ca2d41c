"""The running page: scripts, parameters, clock, input and reload."""
