<?xml version="1.0"?>
<!-- The gallery's arm. Its shell is white, so that it takes each instance's colour. -->
<robot name="arm">
  <material name="shell"><color rgba="1 1 1 1"/></material>
  <material name="housing"><color rgba="0.27 0.27 0.3 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 0.04"/><material name="housing"/>
      <geometry><mesh filename="drum.obj" scale="0.17 0.17 0.04"/></geometry>
    </visual>
  </link>
  <joint name="swivel" type="continuous">
    <parent link="base"/><child link="turret"/><origin xyz="0 0 0.08"/><axis xyz="0 0 1"/>
  </joint>
  <link name="turret">
    <visual>
      <material name="shell"/>
      <geometry><mesh filename="limb.obj" scale="0.11 0.11 0.2"/></geometry>
    </visual>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.22"/><axis xyz="0 1 0"/>
    <limit lower="-1.7" upper="1.7" effort="50" velocity="3"/>
  </joint>
  <link name="upper_arm">
    <visual>
      <origin rpy="1.5707963 0 0"/><material name="housing"/>
      <geometry><mesh filename="drum.obj" scale="0.095 0.095 0.115"/></geometry>
    </visual>
    <visual>
      <material name="shell"/>
      <geometry><mesh filename="limb.obj" scale="0.07 0.065 0.5"/></geometry>
    </visual>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 0.5"/><axis xyz="0 1 0"/>
    <limit lower="-2.7" upper="2.7" effort="50" velocity="3"/>
  </joint>
  <link name="forearm">
    <visual>
      <origin rpy="1.5707963 0 0"/><material name="housing"/>
      <geometry><mesh filename="drum.obj" scale="0.072 0.072 0.08"/></geometry>
    </visual>
    <visual>
      <material name="shell"/>
      <geometry><mesh filename="limb.obj" scale="0.052 0.05 0.5"/></geometry>
    </visual>
  </link>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/><child link="hand"/><origin xyz="0 0 0.5"/><axis xyz="0 1 0"/>
    <limit lower="-2.2" upper="2.2" effort="50" velocity="3"/>
  </joint>
  <link name="hand">
    <visual>
      <origin rpy="1.5707963 0 0"/><material name="housing"/>
      <geometry><mesh filename="drum.obj" scale="0.05 0.05 0.056"/></geometry>
    </visual>
    <visual>
      <origin xyz="0 0 0.07"/><material name="shell"/>
      <geometry><box size="0.06 0.17 0.05"/></geometry>
    </visual>
  </link>
  <joint name="grip" type="prismatic">
    <parent link="hand"/><child link="left_finger"/><origin xyz="0 0.012 0.095"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.06" effort="50" velocity="3"/>
  </joint>
  <link name="left_finger">
    <visual>
      <material name="shell"/>
      <geometry><mesh filename="limb.obj" scale="0.024 0.012 0.12"/></geometry>
    </visual>
  </link>
  <joint name="other_grip" type="prismatic">
    <parent link="hand"/><child link="right_finger"/><origin xyz="0 -0.012 0.095"/><axis xyz="0 1 0"/>
    <limit lower="-0.06" upper="0" effort="50" velocity="3"/><mimic joint="grip" multiplier="-1"/>
  </joint>
  <link name="right_finger">
    <visual>
      <material name="shell"/>
      <geometry><mesh filename="limb.obj" scale="0.024 0.012 0.12"/></geometry>
    </visual>
  </link>
</robot>
