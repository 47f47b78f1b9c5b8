"""The manual's samples and its generated tables."""

import re

from support_table import MANUAL, manual


def test_the_tables_are_current():
    assert MANUAL.read_text(encoding="utf-8") == manual(), "run: python python/support_table.py"


def test_the_samples_print_what_they_say(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL))
    exec(code, {})
    promised = re.findall(r"# → (.*)", code)
    assert promised
    assert capsys.readouterr().out.splitlines() == promised
