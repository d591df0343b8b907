<!-- A dot stands in for an item that is under 2.5 mm on the screen. -->
<layer class="CentroidFill" enabled="1">
  <Option type="Map">
    <Option name="point_on_surface" type="QString" value="1"/>
    <Option name="point_on_all_parts" type="QString" value="0"/>
  </Option>
  <data_defined_properties>
    <Option type="Map">
      <Option name="properties" type="Map">
        <Option name="enabled" type="Map">
          <Option name="active" type="bool" value="true"/>
          <Option name="type" type="int" value="3"/>
          <Option name="expression" type="QString"
            value="coalesce(sqrt(area_m2), 0) * 1000 &lt; 2.5 * coalesce(@map_scale, 0)"/>
        </Option>
      </Option>
    </Option>
  </data_defined_properties>
  <symbol name="@$name@1" type="marker" alpha="1">
    <layer class="SimpleMarker" enabled="1">
      <Option type="Map">
        <Option name="name" type="QString" value="circle"/>
        <Option name="size" type="QString" value="2.6"/>
        <Option name="color" type="QString" value="$colour,255"/>
        <Option name="outline_color" type="QString" value="25,25,25,255"/>
        <Option name="outline_width" type="QString" value="0.25"/>
      </Option>
    </layer>
  </symbol>
</layer>
