"""Writes reports as HTML that needs no other file, no network and no script."""

from rlvet.report.html.page import render_fragment, render_grpo_page, render_page

__all__ = ["render_fragment", "render_grpo_page", "render_page"]
