"""The WebGL2 protocol, its Pyodide backend, the state cache and the protected scope."""
