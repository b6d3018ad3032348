"""The rules: one a file, in a package for each family. `rule.py` has the ways to write one.

A file in a family's package is found by itself. It must name its rule `check`. Its docstring is the
rule's manual, with paragraphs that begin "Why it hurts training: " and "How to fix: ".
"""
