"""Runs workers on a Ray cluster. Each is supervised by an actor on its own node."""
