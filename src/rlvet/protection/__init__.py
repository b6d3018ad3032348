"""Keeps the code under test from changing the files of the user."""
