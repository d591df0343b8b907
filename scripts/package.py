"""Builds the plugin's ZIP: `package.py FOLDER`."""

import sys
import tomllib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from plastic_mapper.paths import PACKAGE, version

ROOT = PACKAGE.parent
BESIDE_THE_CODE = ("metadata.txt", "LICENSE", "README.md", "models", "resources", "i18n")


def package(folder: Path) -> Path:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{PACKAGE.name}-{version()}.zip"
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.writestr(
            f"{PACKAGE.name}/requirements.txt", "\n".join([*project["dependencies"], ""])
        )
        for part in *sorted(PACKAGE.iterdir()), *(ROOT / name for name in BESIDE_THE_CODE):
            for file in sorted(part.rglob("*")) if part.is_dir() else [part]:
                inside = file.relative_to(part.parent)
                if file.is_file() and not any(
                    each.startswith((".", "__pycache__")) for each in inside.parts
                ):
                    archive.write(file, PACKAGE.name / inside)
    return path


if __name__ == "__main__":
    print(package(Path(sys.argv[1])))
