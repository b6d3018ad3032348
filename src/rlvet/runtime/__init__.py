"""Runs tasks in supervised worker processes, so that user code cannot take rlvet down."""
