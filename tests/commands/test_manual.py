"""The examples of the README and the manual."""

import re
import shlex
from pathlib import Path

import pytest

from wenda.cli import _parser

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("README*.md"), *sorted(ROOT.glob("docs/*.md"))]
PROGRAMS = {
    "wenda ": "",
    "python train_dgcnn.py ": "train dgcnn ",
    "python train_dampm.py ": "train dampm ",
}


@pytest.mark.parametrize("page", ["README.md", "docs/usage.md", "docs/models.md"])
def test_python_examples_run(page, reader, ranker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for task in (reader, ranker):
        task.save(f"runs/{task.kind}/model.h5")
    (block,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    names = {}
    exec(block, names)
    assert {"answer", "encoder"} & names.keys()


def test_every_command_shown_is_accepted():
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", "")
    commands = [
        shlex.split(prefix + line.removeprefix(program).replace("$common", ""), comments=True)
        for block in re.findall(r"^```\w*\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
        for line in block.splitlines()
        for program, prefix in PROGRAMS.items()
        if line.startswith(program)
    ]
    assert len(commands) > 20
    for command in commands:
        _parser(command[0]).parse_args(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
