"""`python -m rlvet`."""

from rlvet.cli import main

main()
