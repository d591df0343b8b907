"""Makes a QGIS profile in which this checkout is an enabled plugin: `make_profile.py FOLDER`."""

import shutil
import sys
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SETTINGS = r"""
[PythonPlugins]
plastic_mapper=true

[fonts]
downloadMissingFonts=false

[app]
news-feed\items\httpsfeedqgisorg\disabled=true

[core]
NewsFeed\httpsfeedqgisorg\disabled=true
"""


def make_profile(folder: Path) -> None:
    profile = folder / "profiles" / "default"
    plugin = profile / "python" / "plugins" / "plastic_mapper"
    shutil.rmtree(plugin, ignore_errors=True)
    plugin.mkdir(parents=True)
    for part in (*(ROOT / "plastic_mapper").iterdir(), ROOT / "metadata.txt", ROOT / "resources"):
        (plugin / part.name).symlink_to(part)
    # The second folder is macOS's.
    for organisation, name in product(("QGIS", "qgis.org"), ("QGIS3.ini", "QGIS4.ini")):
        settings = profile / organisation / name
        if not settings.exists():
            settings.parent.mkdir(exist_ok=True)
            settings.write_text(SETTINGS, encoding="utf-8")


if __name__ == "__main__":
    make_profile(Path(sys.argv[1]))
