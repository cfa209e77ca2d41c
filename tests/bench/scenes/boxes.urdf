<?xml version="1.0"?>
<!-- Boxes, so that posing is as large a share of a frame as it can be. -->
<robot name="boxes">
  <link name="body"><visual><origin xyz="0 0 0"/><geometry><box size="0.6 0.24 0.14"/></geometry></visual></link>
  <joint name="fl_hip" type="continuous">
    <parent link="body"/><child link="fl_hip"/><origin xyz="0.25 0.17 0"/><axis xyz="1 0 0"/>
  </joint>
  <link name="fl_hip"><visual><origin xyz="0 0 0"/><geometry><box size="0.12 0.09 0.1"/></geometry></visual></link>
  <joint name="fl_thigh" type="continuous">
    <parent link="fl_hip"/><child link="fl_thigh"/><origin xyz="0 0.07 0"/><axis xyz="0 1 0"/>
  </joint>
  <link name="fl_thigh"><visual><origin xyz="0 0 -0.12"/><geometry><box size="0.07 0.05 0.26"/></geometry></visual></link>
  <joint name="fl_shin" type="continuous">
    <parent link="fl_thigh"/><child link="fl_shin"/><origin xyz="0 0 -0.24"/><axis xyz="0 1 0"/>
  </joint>
  <link name="fl_shin"><visual><origin xyz="0 0 -0.12"/><geometry><box size="0.04 0.04 0.26"/></geometry></visual></link>
  <joint name="fr_hip" type="continuous">
    <parent link="body"/><child link="fr_hip"/><origin xyz="0.25 -0.17 0"/><axis xyz="1 0 0"/>
  </joint>
  <link name="fr_hip"><visual><origin xyz="0 0 0"/><geometry><box size="0.12 0.09 0.1"/></geometry></visual></link>
  <joint name="fr_thigh" type="continuous">
    <parent link="fr_hip"/><child link="fr_thigh"/><origin xyz="0 -0.07 0"/><axis xyz="0 1 0"/>
  </joint>
  <link name="fr_thigh"><visual><origin xyz="0 0 -0.12"/><geometry><box size="0.07 0.05 0.26"/></geometry></visual></link>
  <joint name="fr_shin" type="continuous">
    <parent link="fr_thigh"/><child link="fr_shin"/><origin xyz="0 0 -0.24"/><axis xyz="0 1 0"/>
  </joint>
  <link name="fr_shin"><visual><origin xyz="0 0 -0.12"/><geometry><box size="0.04 0.04 0.26"/></geometry></visual></link>
  <joint name="hl_hip" type="continuous">
    <parent link="body"/><child link="hl_hip"/><origin xyz="-0.25 0.17 0"/><axis xyz="1 0 0"/>
  </joint>
  <link name="hl_hip"><visual><origin xyz="0 0 0"/><geometry><box size="0.12 0.09 0.1"/></geometry></visual></link>
  <joint name="hl_thigh" type="continuous">
    <parent link="hl_hip"/><child link="hl_thigh"/><origin xyz="0 0.07 0"/><axis xyz="0 1 0"/>
  </joint>
  <link name="hl_thigh"><visual><origin xyz="0 0 -0.12"/><geometry><box size="0.07 0.05 0.26"/></geometry></visual></link>
  <joint name="hl_shin" type="continuous">
    <parent link="hl_thigh"/><child link="hl_shin"/><origin xyz="0 0 -0.24"/><axis xyz="0 1 0"/>
  </joint>
  <link name="hl_shin"><visual><origin xyz="0 0 -0.12"/><geometry><box size="0.04 0.04 0.26"/></geometry></visual></link>
  <joint name="hr_hip" type="continuous">
    <parent link="body"/><child link="hr_hip"/><origin xyz="-0.25 -0.17 0"/><axis xyz="1 0 0"/>
  </joint>
  <link name="hr_hip"><visual><origin xyz="0 0 0"/><geometry><box size="0.12 0.09 0.1"/></geometry></visual></link>
  <joint name="hr_thigh" type="continuous">
    <parent link="hr_hip"/><child link="hr_thigh"/><origin xyz="0 -0.07 0"/><axis xyz="0 1 0"/>
  </joint>
  <link name="hr_thigh"><visual><origin xyz="0 0 -0.12"/><geometry><box size="0.07 0.05 0.26"/></geometry></visual></link>
  <joint name="hr_shin" type="continuous">
    <parent link="hr_thigh"/><child link="hr_shin"/><origin xyz="0 0 -0.24"/><axis xyz="0 1 0"/>
  </joint>
  <link name="hr_shin"><visual><origin xyz="0 0 -0.12"/><geometry><box size="0.04 0.04 0.26"/></geometry></visual></link>
</robot>
