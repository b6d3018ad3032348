"""Environments with several agents, which are played as one joint environment."""
