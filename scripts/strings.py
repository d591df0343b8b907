"""The English that must be translated. `python scripts/strings.py it` prints what Italian lacks."""

import ast
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from plastic_mapper.paths import PACKAGE, catalogue

# The engine's errors that a user of the dock is likeliest to meet are raised here.
COMMON = (
    *("errors", "staging", "surveys/survey", "surveys/writing", "learning/improving"),
    *(f"cubes/{name}" for name in ("bands", "calibration", "delivery", "envi", "opening")),
    *("cubes/rasters", "cubes/wavelengths"),
    *("analysis/alignment", "analysis/series", "analysis/snapshot"),
)
# And the dock shows all that these say.
REMARKS = "diagnosis", "surveys/legends", "analysis/comparison", "analysis/series"


def english() -> dict[str, list[str]]:
    calls = _nodes(*(PACKAGE / "plugin").rglob("*.py"))
    plugin = {node.args[0].value for node in calls if _name_of(node) == "tr"}
    folder, phrases = PACKAGE / "engine", []
    for node in _nodes(*(folder / f"{name}.py" for name in COMMON)):
        if _name_of(node).endswith("Error") and len(node.args) == 3:
            phrases += node.args[1:]
    for node in _nodes(*(folder / f"{name}.py" for name in REMARKS)):
        if isinstance(node, (ast.Yield, ast.Return)):
            phrases.append(node.value)
        elif _name_of(node) == "Rule":
            phrases.append(node.args[0])
    phrases += [
        node
        for node in _nodes(folder / "cubes/quality.py")
        if re.match(
            r" ?(About .* pixels|The bands|There are no|Small|That is).*\.$", _template(node)
        )
    ]
    engine = {_template(each).strip().removesuffix(".") for each in phrases}
    return {
        "plugin": sorted(plugin),
        "engine": sorted(each for each in engine if each.strip("{} ")),
    }


def _nodes(*files: Path) -> Iterator[ast.AST]:
    return (node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8"))))


def _name_of(node: ast.AST) -> str:
    return getattr(node.func, "id", "") if isinstance(node, ast.Call) else ""


def _template(node: ast.AST) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(
            part.value if isinstance(part, ast.Constant) else "{}" for part in node.values
        )
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


if __name__ == "__main__":
    known = catalogue(sys.argv[1])
    lacking = {
        part: {t: "" for t in all if t not in known[part]} for part, all in english().items()
    }
    print(json.dumps(lacking, ensure_ascii=False, indent=1))
