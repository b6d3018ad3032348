"""Keeps the code under test from changing the user's files.

A worker runs in the user's own folder. The kernel stops it at each system call that would change a
file, and a guard in another process swaps the path for one in a private mirror. Until the first
such write, nothing is copied and reading costs nothing.
"""
