import pytest

from rlvet.commands.catalogue import all_manuals, families
from rlvet.core.errors import UsageError
from rlvet.core.manual import names_meant


def test_every_check_has_a_name_of_its_own_and_a_whole_manual():
    manuals = [manual for family in families() for manual in family.manuals]
    names = [one.name for one in (*manuals, *families())]
    assert len(set(names)) == len(names)
    assert all(manual.summary and manual.why and manual.fix for manual in manuals)
    assert all(family.question.endswith("?") for family in families())


def test_a_word_names_a_check_or_a_family_in_any_spelling():
    manuals = all_manuals().values()
    assert names_meant(" No_Gradient", manuals) == ["no-gradient"]
    for family in families():
        assert names_meant(family.name, manuals) == [manual.name for manual in family.manuals]
    with pytest.raises(UsageError, match="Did you mean collector"):
        names_meant("colector", manuals)
