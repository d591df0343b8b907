"""Pages to print, made with QGIS print layouts."""
