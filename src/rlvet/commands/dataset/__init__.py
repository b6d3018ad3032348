"""Reads the rows that reset() is given, with the types that the `datasets` library gives them."""
