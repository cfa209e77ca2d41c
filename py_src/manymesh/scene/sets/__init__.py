"""A set of instances: its fields, their store, and the kinds of set."""
