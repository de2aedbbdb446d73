<?xml version="1.0"?>
<!-- OpenManipulator-X. Link figures: ROBOTIS-GIT/robotis_mujoco_menagerie and
     ROBOTIS-GIT/open_manipulator (Apache-2.0). -->
<robot name="omx">
  <material name="frame"><color rgba="0.55 0.57 0.6 1"/></material>
  <material name="servo"><color rgba="0.13 0.13 0.14 1"/></material>

  <link name="link1">
    <inertial>
      <origin xyz="0.000161556 -2e-09 0.017597775"/>
      <mass value="0.050827329"/>
      <inertia ixx="8.087739e-06" iyy="1.4167295e-05" izz="1.2717779e-05" ixy="0" ixz="-2.01354e-07" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.017"/><geometry><box size="0.046 0.028 0.034"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="0.012 0 0.036"/><geometry><cylinder radius="0.01" length="0.004"/></geometry><material name="frame"/></visual>
    <collision><origin xyz="0 0 0.017"/><geometry><box size="0.046 0.028 0.034"/></geometry></collision>
  </link>

  <joint name="joint1" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0.012 0 0.017"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.14159" upper="3.14159" effort="4.1" velocity="4.8"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="-0.000301849 0.000540437 0.0474335"/>
      <mass value="0.0984068"/>
      <inertia ixx="3.4543471e-05" iyy="3.2689293e-05" izz="1.8850336e-05" ixy="-1.6032e-08" ixz="-3.83753e-07" iyz="2.8512e-08"/>
    </inertial>
    <visual><origin xyz="0 0 0.041"/><geometry><box size="0.028 0.034 0.038"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="0 0 0.0595" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.023" length="0.038"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="0 0 0.041"/><geometry><box size="0.028 0.034 0.038"/></geometry></collision>
    <collision><origin xyz="0 0 0.0595" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.023" length="0.038"/></geometry></collision>
  </link>

  <joint name="joint2" type="revolute">
    <parent link="link2"/>
    <child link="link3"/>
    <origin xyz="0 0 0.0595"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.5" effort="4.1" velocity="4.8"/>
  </joint>
  <link name="link3">
    <inertial>
      <origin xyz="0.0103084 0.000377434 0.101702"/>
      <mass value="0.138509"/>
      <inertia ixx="0.000330553974" iyy="0.000342904358" izz="6.0346468e-05" ixy="-9.794e-08" ixz="-3.8505719e-05" iyz="-1.57175e-06"/>
    </inertial>
    <visual><origin xyz="0 0.023 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.02" length="0.006"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0 -0.023 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.02" length="0.006"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0 0 0.024"/><geometry><box size="0.024 0.052 0.008"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0 0 0.071"/><geometry><box size="0.02 0.03 0.086"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0.006 0 0.1285"/><geometry><box size="0.036 0.034 0.029"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="0.024 0 0.128" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.023" length="0.038"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="0 0 0.024"/><geometry><box size="0.024 0.052 0.008"/></geometry></collision>
    <collision><origin xyz="0 0 0.071"/><geometry><box size="0.02 0.03 0.086"/></geometry></collision>
    <collision><origin xyz="0.006 0 0.1285"/><geometry><box size="0.036 0.034 0.029"/></geometry></collision>
    <collision><origin xyz="0.024 0 0.128" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.023" length="0.038"/></geometry></collision>
  </link>

  <joint name="joint3" type="revolute">
    <parent link="link3"/>
    <child link="link4"/>
    <origin xyz="0.024 0 0.128"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.4" effort="4.1" velocity="4.8"/>
  </joint>
  <link name="link4">
    <inertial>
      <origin xyz="0.0909096 0.000389298 0.000224133"/>
      <mass value="0.132746"/>
      <inertia ixx="3.0654225e-05" iyy="0.000242303321" izz="0.000251550654" ixy="-1.276435e-06" ixz="-2.68732e-07" iyz="1.1559e-08"/>
    </inertial>
    <visual><origin xyz="0 0.023 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.02" length="0.006"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0 -0.023 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.02" length="0.006"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0.024 0 0"/><geometry><box size="0.008 0.052 0.024"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0.058 0 0"/><geometry><box size="0.06 0.03 0.02"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0.106 0 0"/><geometry><box size="0.036 0.034 0.028"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="0.124 0 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.023" length="0.038"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="0.024 0 0"/><geometry><box size="0.008 0.052 0.024"/></geometry></collision>
    <collision><origin xyz="0.058 0 0"/><geometry><box size="0.06 0.03 0.02"/></geometry></collision>
    <collision><origin xyz="0.106 0 0"/><geometry><box size="0.036 0.034 0.028"/></geometry></collision>
    <collision><origin xyz="0.124 0 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.023" length="0.038"/></geometry></collision>
  </link>

  <joint name="joint4" type="revolute">
    <parent link="link4"/>
    <child link="link5"/>
    <origin xyz="0.124 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.7" upper="1.97" effort="4.1" velocity="4.8"/>
  </joint>
  <link name="link5">
    <inertial>
      <origin xyz="0.0442068 3.68e-07 0.00891422"/>
      <mass value="0.143276"/>
      <inertia ixx="8.0870713e-05" iyy="7.59805e-05" izz="9.3127387e-05" ixy="0" ixz="-1.015781e-06" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0.023 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.02" length="0.006"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0 -0.023 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.02" length="0.006"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0.022 0 0"/><geometry><box size="0.008 0.052 0.024"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0.043 0 0.012"/><geometry><box size="0.034 0.03 0.052"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="0.063 0 0"/><geometry><box size="0.01 0.128 0.034"/></geometry><material name="frame"/></visual>
    <collision><origin xyz="0.022 0 0"/><geometry><box size="0.008 0.052 0.024"/></geometry></collision>
    <collision><origin xyz="0.043 0 0.012"/><geometry><box size="0.034 0.03 0.052"/></geometry></collision>
    <collision><origin xyz="0.063 0 0"/><geometry><box size="0.01 0.128 0.034"/></geometry></collision>
  </link>

  <joint name="gripper_left_joint" type="prismatic">
    <parent link="link5"/>
    <child link="gripper_left_link"/>
    <origin xyz="0.0817 0.021 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.011" upper="0.02" effort="100" velocity="0.1"/>
  </joint>
  <link name="gripper_left_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.001"/>
      <inertia ixx="1e-06" iyy="1e-06" izz="1e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.009 0.014 0"/><geometry><box size="0.022 0.024 0.054"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0.018 0.0065 0"/><geometry><box size="0.032 0.017 0.032"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0.0495 0.0025 0"/><geometry><box size="0.031 0.009 0.024"/></geometry><material name="frame"/></visual>
    <collision><origin xyz="-0.009 0.014 0"/><geometry><box size="0.022 0.024 0.054"/></geometry></collision>
    <collision><origin xyz="0.018 0.0065 0"/><geometry><box size="0.032 0.017 0.032"/></geometry></collision>
    <collision><origin xyz="0.0495 0.0025 0"/><geometry><box size="0.031 0.009 0.024"/></geometry></collision>
  </link>

  <joint name="gripper_right_joint" type="prismatic">
    <parent link="link5"/>
    <child link="gripper_right_link"/>
    <origin xyz="0.0817 -0.021 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-0.011" upper="0.02" effort="100" velocity="0.1"/>
    <mimic joint="gripper_left_joint"/>
  </joint>
  <link name="gripper_right_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.001"/>
      <inertia ixx="1e-06" iyy="1e-06" izz="1e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.009 -0.014 0"/><geometry><box size="0.022 0.024 0.054"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0.018 -0.0065 0"/><geometry><box size="0.032 0.017 0.032"/></geometry><material name="frame"/></visual>
    <visual><origin xyz="0.0495 -0.0025 0"/><geometry><box size="0.031 0.009 0.024"/></geometry><material name="frame"/></visual>
    <collision><origin xyz="-0.009 -0.014 0"/><geometry><box size="0.022 0.024 0.054"/></geometry></collision>
    <collision><origin xyz="0.018 -0.0065 0"/><geometry><box size="0.032 0.017 0.032"/></geometry></collision>
    <collision><origin xyz="0.0495 -0.0025 0"/><geometry><box size="0.031 0.009 0.024"/></geometry></collision>
  </link>

  <joint name="end_effector_joint" type="fixed">
    <parent link="link5"/>
    <child link="end_effector_link"/>
    <origin xyz="0.126 0 0"/>
  </joint>
  <link name="end_effector_link"/>

  <!-- These replace the visual shapes when the user has the maker's files. -->
  <maker_meshes repository="ROBOTIS-GIT/open_manipulator" folder="open_manipulator_description/meshes/open_manipulator_x" scale="0.001">
    <part link="link1" file="link1.stl" material="servo"/>
    <part link="link2" file="link2.stl" xyz="0 0 0.019" material="servo"/>
    <part link="link3" file="link3.stl" material="frame"/>
    <part link="link4" file="link4.stl" material="frame"/>
    <part link="link5" file="link5.stl" material="frame"/>
    <part link="gripper_left_link" file="gripper_left_palm.stl" material="frame"/>
    <part link="gripper_right_link" file="gripper_right_palm.stl" material="frame"/>
  </maker_meshes>
</robot>
