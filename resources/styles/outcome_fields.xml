<field name="outcome">$choices</field>
<field name="outcome_date">
  <editWidget type="DateTime">
    <config>
      <Option type="Map">
        <Option name="allow_null" type="bool" value="true"/>
        <Option name="calendar_popup" type="bool" value="true"/>
        <Option name="display_format" type="QString" value="yyyy-MM-dd"/>
        <Option name="field_format" type="QString" value="yyyy-MM-dd"/>
      </Option>
    </config>
  </editWidget>
</field>
<field name="note">
  <editWidget type="TextEdit">
    <config><Option type="Map"><Option name="IsMultiline" type="bool" value="true"/></Option></config>
  </editWidget>
</field>
