"""Makes a QGIS profile with this checkout as a plugin: `make_profile.py FOLDER [--empty]`."""

import shutil
import sys
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENABLED = "\n[PythonPlugins]\nplastic_mapper=true\n"
SETTINGS = r"""
[fonts]
downloadMissingFonts=false

[app]
news-feed\items\httpsfeedqgisorg\disabled=true
plugin_installer\checkOnStart=false

[core]
NewsFeed\httpsfeedqgisorg\disabled=true
"""


def make_profile(folder: Path, *, is_empty: bool) -> None:
    profile = folder / "profiles" / "default"
    plugin = profile / "python" / "plugins" / "plastic_mapper"
    shutil.rmtree(plugin, ignore_errors=True)
    (plugin.parent if is_empty else plugin).mkdir(parents=True, exist_ok=True)
    beside = (ROOT / name for name in ("metadata.txt", "resources", "i18n"))
    for part in () if is_empty else (*(ROOT / "plastic_mapper").iterdir(), *beside):
        (plugin / part.name).symlink_to(part)
    # The second folder is macOS's.
    for organisation, name in product(("QGIS", "qgis.org"), ("QGIS3.ini", "QGIS4.ini")):
        settings = profile / organisation / name
        if not settings.exists():
            settings.parent.mkdir(exist_ok=True)
            settings.write_text(SETTINGS + ENABLED * (not is_empty), encoding="utf-8")


if __name__ == "__main__":
    make_profile(Path(sys.argv[1]), is_empty="--empty" in sys.argv)
