"""Decides how results look."""
