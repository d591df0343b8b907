<symbol name="$name" type="fill" alpha="1" clip_to_extent="1">
  <layer class="SimpleFill" enabled="1">
    <Option type="Map">
      <Option name="style" type="QString" value="b_diagonal"/>
      <Option name="color" type="QString" value="30,30,30,255"/>
      <Option name="outline_style" type="QString" value="no"/>
    </Option>
  </layer>
</symbol>
