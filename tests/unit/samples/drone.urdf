<?xml version="1.0"?>
<!-- A floating body with a ball and a hinge, and a sled on a plane. -->
<robot name="drone">
  <link name="world"></link>
  <link name="body">
    <visual><geometry><box size="0.3 0.2 0.1"/></geometry><origin xyz="0.2 0 0"/></visual>
  </link>
  <link name="camera">
    <visual><geometry><box size="0.3 0.2 0.1"/></geometry><origin xyz="0.2 0 0"/></visual>
  </link>
  <link name="rotor">
    <visual><geometry><box size="0.3 0.2 0.1"/></geometry><origin xyz="0.2 0 0"/></visual>
  </link>
  <link name="sled">
    <visual><geometry><box size="0.3 0.2 0.1"/></geometry><origin xyz="0.2 0 0"/></visual>
  </link>
  <joint name="root" type="floating">
    <parent link="world"/><child link="body"/><origin xyz="0 0 0.5" rpy="0 0 0.4"/>
  </joint>
  <joint name="gimbal" type="spherical">
    <parent link="body"/><child link="camera"/><origin xyz="0.5 0 0" rpy="0.5 0 0"/>
  </joint>
  <joint name="spin" type="continuous">
    <parent link="body"/><child link="rotor"/>
    <origin xyz="0 0 0.3"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="glide" type="planar">
    <parent link="world"/><child link="sled"/><axis xyz="0 0 1"/>
  </joint>
</robot>
