<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<!-- A template: the engine fills in a rule and a symbol for each line of the legend. -->
<qgis version="3.22.0" styleCategories="Symbology">
  <renderer-v2 type="RuleRenderer">
    <rules key="legend">$rules</rules>
    <symbols>$symbols</symbols>
  </renderer-v2>
</qgis>
