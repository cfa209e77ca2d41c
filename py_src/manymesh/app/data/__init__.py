"""The Data panel: colouring, filtering and downloading a scene's columns by hand."""
