"""LAS, LAZ and COPC: the files of laser surveys."""
