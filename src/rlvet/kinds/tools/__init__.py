"""Environments that a language model drives through tools."""
