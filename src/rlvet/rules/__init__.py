"""The rules: one a file, in a package for each family. A docstring is its rule's manual."""
