<symbol name="$name" type="fill" alpha="1" clip_to_extent="1">
  <!-- Only an outline, so that the picture of either date shows through. -->
  <layer class="SimpleFill" enabled="1">
    <Option type="Map">
      <Option name="style" type="QString" value="no"/>
      <Option name="outline_color" type="QString" value="$colour,255"/>
      <Option name="outline_width" type="QString" value="0.7"/>
      <Option name="joinstyle" type="QString" value="miter"/>
    </Option>
  </layer>
  $dot
</symbol>
