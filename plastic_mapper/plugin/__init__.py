"""The QGIS side. It edits and draws, and leaves all analysis to the engine process."""
