"""Tiny problems with known answers, for testing a trainer."""
