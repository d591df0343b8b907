<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.22.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="singlebandpseudocolor" band="1" opacity="1" alphaBand="-1"
      classificationMin="0" classificationMax="100">
      <rastershader>
        <colorrampshader colorRampType="INTERPOLATED" minimumValue="0" maximumValue="100" clip="0">
          <item value="0" label="0%" color="#fdb863" alpha="0"/>
          <item value="10" label="10%" color="#fdb863" alpha="0"/>
          <item value="50" label="50%" color="#e0457b" alpha="190"/>
          <item value="100" label="100%" color="#54126b" alpha="255"/>
          <rampLegendSettings useContinuousLegend="1" orientation="1" direction="0" suffix="%"/>
        </colorrampshader>
      </rastershader>
    </rasterrenderer>
  </pipe>
</qgis>
