import pytest
from hypothesis import given
from hypothesis import strategies as st
from specimens import tool_envs

from rlvet.adapters.tools.signatures import methods_of, schema_gaps
from rlvet.core.tools import Parameter
from rlvet.kinds.tools.arguments import documented_values, fixed_values, shown_values

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


@pytest.mark.parametrize(
    ("schema", "description", "values"),
    [
        (TEXT, 'Either "left" or "right".', ["left", "right"]),
        (TEXT, "One of north, south or east.", ["north", "south", "east"]),
        (TEXT, "The customer's name.", []),
        (WHOLE, "The column (0-3).", [0, 1, 2, 3]),
        (WHOLE, "Between 1 and 100.", [1, 100, 50]),
        (WHOLE, "Seconds to sleep, from 1 to 600.", []),
        ({"anyOf": [{"enum": ["a"]}, {"type": "boolean"}]}, "", ["a", False, True]),
    ],
)
def test_documented_values(schema, description, values):
    assert documented_values(Parameter("value", schema, description)) == values


def test_shown_values_are_words_phrases_and_numbers():
    text = "barn owl: a pale face\nexpected cache-42, or -7."
    assert {"barn owl", "owl", "cache-42"} <= set(shown_values(Parameter("name", TEXT), text))
    assert shown_values(Parameter("n", WHOLE), text) == [42, -7]


@given(st.text(" ab./~\\:`'*$\n", max_size=30))
def test_a_path_stays_in_the_working_directory_and_was_shown(text):
    path = Parameter("file_path", TEXT)
    assert fixed_values(path) == []
    for value in shown_values(path, text):
        assert value in text
        assert not value.startswith(("/", "~", ".")) and ".." not in value.split("/")


def test_schema_gaps_agree_with_transformers():
    get_json_schema = pytest.importorskip("transformers.utils").get_json_schema

    def is_refused(method):
        try:
            get_json_schema(method)
        except Exception:
            return True
        return False

    class Odd(tool_envs.Suspicious):
        def custom(self, fruit: tool_envs.Orchard):
            """Do.

            Args:
                fruit: It.
            """

        def untyped(self, fruit):
            """Do.

            Args:
                fruit: It.
            """

        def numpy_style(self, fruit: str):
            """Do.

            Parameters
            ----------
            fruit : str
            """

        def endless_tuple(self, fruit: tuple[int, ...]):
            """Do.

            Args:
                fruit: It.
            """

        def nested(self, fruit: dict[str, list[tuple[int, str]]] | None, size: str):
            """Do.

            Args:
                fruit: It.
                size: How large. (choices: ["s", "l"])
            """

    env = Odd()
    refused = {name for name, method in methods_of(env).items() if is_refused(method)}
    assert refused == {gap.split("(")[0] for gap in schema_gaps(env)}
    assert refused == {"custom", "untyped", "numpy_style", "endless_tuple"}
