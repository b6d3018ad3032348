"""Runs the commands that the manual shows, and follows its links."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.paths import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These install rlvet and run these very tests, or download a model.
NOT_RUN = ("make ", "pip install ", "rlvet grpo ")
# Its searches take half a minute each.
OUTPUT_NOT_COMPARED = {"donkey-track.md"}
SMALL_BUDGET = 'rlvet() { case "$1" in check|compare|probe) set -- "$@" --steps 2000;; esac; '
SMALL_BUDGET += 'command rlvet "$@"; }\n'
# A finding's heading, or the answer of `rlvet compare`.
HEADING = re.compile(r"^(?:(?:error|warning)\[[\w-]+\]|better|worse|unclear):", re.MULTILINE)


def examples():
    for page in PAGES:
        blocks = re.finditer(r"```sh\n([^`]*)```\s*(?:```text\n(.*?)```)?", page.read_text(), re.S)
        for number, block in enumerate(blocks):
            if not block[1].startswith(NOT_RUN):
                shown = "" if page.name in OUTPUT_NOT_COMPARED else block[2] or ""
                yield pytest.param(page, block[1], shown, id=f"{page.stem}-{number}")


@pytest.mark.slow
@pytest.mark.parametrize(("page", "commands", "shown"), list(examples()))
def test_a_command_runs_and_finds_what_the_page_shows(page, commands, shown, monkeypatch):
    shutil.copytree(EXAMPLES, "examples")
    settings = re.findall(r"```toml\n(.*?)```", page.read_text(), re.S)
    Path("pyproject.toml").write_text("".join(settings))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    # Status 1 is a finding. A command whose findings are shown keeps the budget that gave them.
    script = f"trap '[ $? -eq 1 ] || exit 2' ERR\n{'' if shown else SMALL_BUDGET}{commands}"
    result = subprocess.run(["bash", "-c", script], capture_output=True, text=True, timeout=600)

    assert result.returncode in (0, 1), result.stderr
    assert "Traceback" not in result.stderr
    assert result.stdout
    assert set(HEADING.findall(shown)) <= set(HEADING.findall(result.stdout))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}
            assert anchor in anchors, f"{path}#{anchor}"
