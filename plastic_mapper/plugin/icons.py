"""The plugin's own icon."""

from qgis.PyQt.QtGui import QIcon

from plastic_mapper.paths import shipped


def plugin_icon() -> QIcon:
    return QIcon(str(shipped("resources/icons/plastic-mapper.svg")))
