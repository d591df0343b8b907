"""Every string that a user sees can be translated."""

import ast
import re

from helpers import ROOT

SENTENCE = re.compile(r"[A-Z][a-z]+( \w+|…|\.$)")


def test_no_sentence_is_outside_tr():
    untranslated = []
    for path in (ROOT / "plastic_mapper/plugin").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        translated = [call.args[0] for call in calls if getattr(call.func, "id", "") == "tr"]
        assert all(isinstance(text, ast.Constant) for text in translated), path
        untranslated += [
            f"{path.name}: {node.value}"
            for node in nodes
            if isinstance(node, ast.Constant)
            and SENTENCE.match(str(node.value))
            and node not in docstrings + translated
        ]
    assert untranslated == []
