<symbol name="$name" type="fill" alpha="1" clip_to_extent="1">
  <!-- Items that count in no total fade, and less so those that have been collected. -->
  <data_defined_properties>
    <Option type="Map">
      <Option name="properties" type="Map">
        <Option name="alpha" type="Map">
          <Option name="active" type="bool" value="true"/>
          <Option name="type" type="int" value="3"/>
          <Option name="expression" type="QString"
            value="if(status IS 'rejected' OR outcome IS 'not_plastic', 20, if(outcome IS 'collected', 45, 100))"/>
        </Option>
      </Option>
    </Option>
  </data_defined_properties>
  <layer class="SimpleFill" enabled="1">
    <Option type="Map">
      <Option name="color" type="QString" value="$colour,215"/>
      <Option name="outline_color" type="QString" value="25,25,25,255"/>
      <Option name="outline_width" type="QString" value="0.25"/>
      <Option name="joinstyle" type="QString" value="miter"/>
    </Option>
  </layer>
  $dot
</symbol>
