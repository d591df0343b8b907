<symbol name="$name" type="fill" alpha="1" clip_to_extent="1">
  <layer class="SimpleFill" enabled="1">
    <Option type="Map">
      <Option name="color" type="QString" value="$colour"/>
      <Option name="outline_color" type="QString" value="70,70,70,150"/>
      <Option name="outline_width" type="QString" value="0.15"/>
    </Option>
  </layer>
</symbol>
