"""Plays, records, compares and shrinks episodes."""
