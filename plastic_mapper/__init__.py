"""Plastic Mapper. Both QGIS and the engine import this package, so it loads nothing."""


def classFactory(iface: object) -> object:
    """The entry point that QGIS calls."""
    from plastic_mapper.plugin.plugin import Plugin

    return Plugin(iface)
