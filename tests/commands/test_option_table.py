"""Every way of giving options offers those of the table, and none is dropped on the way."""

import inspect
from dataclasses import fields

import pytest
import typer

from rlvet import check
from rlvet.cli import app
from rlvet.commands.option_table import OPTIONS, parse_options
from rlvet.commands.project.keys import PER_TARGET, WHOLE_RUN
from rlvet.core.options import CheckOptions, Limits
from rlvet.core.target import Permissions, Target, TextOptions, ToolOptions

PARAMETERS = inspect.signature(check).parameters


def test_python_takes_the_options_of_the_table():
    assert OPTIONS.keys() == PARAMETERS.keys() - {"target", "progress", "illustrate"}


def test_every_flag_is_a_key_of_the_project_file():
    command = typer.main.get_command(app).commands["check"]
    flags = {one.opts[0][2:] for one in command.params if one.opts[0].startswith("--")}
    keys = {*PER_TARGET, *WHOLE_RUN}
    assert {flag for flag in flags if not {flag, f"{flag}s"} & keys} == {"no-config"}


@pytest.mark.parametrize("keyword", OPTIONS)
def test_an_option_is_kept_in_exactly_one_field(keyword):
    holders = (CheckOptions, Limits, Target, TextOptions, ToolOptions, Permissions)
    names = [one.name for holder in holders for one in fields(holder)]
    assert names.count({"policy": "policies"}.get(keyword, keyword)) == 1


def test_the_defaults_that_python_shows_are_the_real_ones():
    shown = {keyword: PARAMETERS[keyword].default for keyword in OPTIONS}
    assert parse_options("CartPole-v1", shown) == parse_options("CartPole-v1", {})
