"""Environments with one agent and Gymnasium's spaces."""
