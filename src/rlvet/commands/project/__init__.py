"""Audits a project's targets, with the options that its pyproject.toml gives them."""
