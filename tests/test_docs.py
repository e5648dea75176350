"""The manual's Python examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "qhg/pretrained/MODEL_CARD.md"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, pairs, tmp_path, monkeypatch):
    text = page.read_text("utf-8")
    links = re.findall(r"\]\(([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(pairs).to_csv("newsroom.csv", index=False)
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, {})
