"""One module or package for each use of rlvet: plan the work, and gather the result."""
