<?xml version="1.0"?>
<!-- An arm that swivels, and bends at the shoulder and the elbow. Each limb is 1 long. -->
<robot name="arm">
  <link name="base">
    <visual><geometry><cylinder radius="0.16" length="0.1"/></geometry></visual>
  </link>
  <link name="turret"/>
  <link name="upper_arm">
    <visual><origin xyz="0 0 0.5"/><geometry><box size="0.09 0.09 1"/></geometry></visual>
  </link>
  <link name="forearm">
    <visual><origin xyz="0 0 0.5"/><geometry><box size="0.06 0.06 1"/></geometry></visual>
  </link>
  <link name="hand"/>

  <joint name="swivel" type="continuous">
    <parent link="base"/><child link="turret"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><axis xyz="0 1 0"/>
    <limit lower="-1.6" upper="1.6" effort="50" velocity="3"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 1"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="3.1" effort="50" velocity="3"/>
  </joint>
  <joint name="wrist" type="fixed">
    <parent link="forearm"/><child link="hand"/><origin xyz="0 0 1"/>
  </joint>
</robot>
