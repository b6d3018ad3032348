"""Building blocks for compiled code. Importing any module here starts Numba."""
