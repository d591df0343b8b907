<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<!-- A template: the engine fills in a category and a symbol for each polymer. -->
<qgis version="3.22.0" styleCategories="Symbology|Fields|Forms">
  <renderer-v2 type="categorizedSymbol" attr="polymer">
    <categories>$categories</categories>
    <symbols>$symbols</symbols>
  </renderer-v2>
  <fieldConfiguration>
    <field name="fid"><editWidget type="Hidden"/></field>
    <field name="polymer">$polymer_choices</field>
    <field name="status">$status_choices</field>
    <field name="needs_look"><editWidget type="Hidden"/></field>
    <field name="survey_id"><editWidget type="Hidden"/></field>
    $outcome_fields
  </fieldConfiguration>
  $crew_defaults
  <editable>
    <field name="item_id" editable="0"/>
    <field name="area_m2" editable="0"/>
    <field name="length_m" editable="0"/>
    <field name="confidence" editable="0"/>
    <field name="needs_look" editable="0"/>
    <field name="rejected_before" editable="0"/>
    <field name="origin" editable="0"/>
    <field name="latitude" editable="0"/>
    <field name="longitude" editable="0"/>
    <field name="pack" editable="0"/>
    <field name="stop" editable="0"/>
    <field name="remark" editable="0"/>
  </editable>
  <previewExpression>"item_id"</previewExpression>
</qgis>
