<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.22.0" styleCategories="Symbology|Labeling|Fields|Forms" labelsEnabled="1">
  <renderer-v2 type="singleSymbol">
    <symbols>
      <symbol name="0" type="marker" alpha="1">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="size" type="QString" value="2.4"/>
            <Option name="color" type="QString" value="0,114,178,255"/>
            <Option name="outline_color" type="QString" value="255,255,255,255"/>
            <Option name="outline_width" type="QString" value="0.3"/>
          </Option>
          <!-- A stop that is done turns grey. -->
          <data_defined_properties>
            <Option type="Map">
              <Option name="properties" type="Map">
                <Option name="fillColor" type="Map">
                  <Option name="active" type="bool" value="true"/>
                  <Option name="type" type="int" value="3"/>
                  <Option name="expression" type="QString"
                    value="if(coalesce(outcome, '') = '', '0,114,178', '150,150,150')"/>
                </Option>
              </Option>
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <labeling type="simple">
    <settings>
      <text-style fieldName="stop" fontSize="9" fontWeight="75" namedStyle="Bold"
        fontSizeUnit="Point" textColor="0,50,90,255" textOpacity="1">
        <text-buffer bufferDraw="1" bufferSize="0.7" bufferSizeUnits="MM" bufferOpacity="1"
          bufferColor="255,255,255,255"/>
      </text-style>
      <placement placement="0" dist="1.4" distUnits="MM"/>
      <rendering drawLabels="1"/>
    </settings>
  </labeling>
  <fieldConfiguration>
    <field name="fid"><editWidget type="Hidden"/></field>
    <field name="stop"><editWidget type="Hidden"/></field>
    <field name="pack"><editWidget type="Hidden"/></field>
    $outcome_fields
  </fieldConfiguration>
  $crew_defaults
  <editable>
    <field name="name" editable="0"/>
    <field name="items" editable="0"/>
    <field name="polymers" editable="0"/>
    <field name="area_m2" editable="0"/>
    <field name="latitude" editable="0"/>
    <field name="longitude" editable="0"/>
  </editable>
  <previewExpression>"name"</previewExpression>
</qgis>
