<!-- An outcome that is entered in the field gets that day's date. -->
<defaults>
  <default field="outcome_date" applyOnUpdate="1"
    expression="if(coalesce(outcome, '') = '', NULL, coalesce(outcome_date, to_date(now())))"/>
</defaults>
