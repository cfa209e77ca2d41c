<?xml version="1.0"?>
<!-- Its links and joints are not in the order of the tree. -->
<robot name="crane">
  <link name="tip">
    <visual><geometry><sphere radius="0.12"/></geometry><material name="red"><color rgba="1 0 0 1"/></material></visual>
  </link>
  <link name="base">
    <visual><geometry><cylinder radius="0.3" length="0.2"/></geometry></visual>
  </link>
  <link name="mast">
    <visual><geometry><box size="0.3 0.2 0.1"/></geometry><origin xyz="0.2 0 0"/></visual>
  </link>
  <link name="boom">
    <visual><geometry><box size="0.3 0.2 0.1"/></geometry><origin xyz="0.2 0 0"/></visual>
  </link>
  <link name="slider">
    <visual><geometry><box size="0.3 0.2 0.1"/></geometry><origin xyz="0.2 0 0"/></visual>
  </link>
  <link name="twin">
    <visual><geometry><box size="0.3 0.2 0.1"/></geometry><origin xyz="0.2 0 0"/></visual>
  </link>
  <link name="mount"></link>
  <joint name="reach" type="prismatic">
    <parent link="mount"/><child link="slider"/>
    <origin xyz="0.3 0 0"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="0.5"/>
  </joint>
  <joint name="slew" type="continuous">
    <parent link="base"/><child link="mast"/>
    <origin xyz="0 0 0.3"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="luff" type="revolute">
    <parent link="mast"/><child link="boom"/>
    <origin xyz="0.1 0 0.4" rpy="0.3 -0.2 0.5"/><axis xyz="0 0.6 0.8"/>
    <limit lower="-1" upper="2"/>
  </joint>
  <joint name="bolt" type="fixed">
    <parent link="boom"/><child link="mount"/><origin xyz="0.2 0.1 0" rpy="0 0.4 0"/>
  </joint>
  <joint name="weld" type="fixed">
    <parent link="slider"/><child link="tip"/><origin xyz="0.5 0 0"/>
  </joint>
  <joint name="follow" type="revolute">
    <parent link="mast"/><child link="twin"/>
    <origin xyz="-0.3 0 0.2"/><axis xyz="0 1 0"/>
    <limit lower="-3" upper="3"/><mimic joint="luff" multiplier="-2" offset="0.25"/>
  </joint>
</robot>
