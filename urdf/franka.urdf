<?xml version="1.0"?>
<!-- Franka Panda with its hand. Link figures: frankarobotics/franka_description (Apache-2.0).
     The fingers are drawn half open, and have neither joints nor mass. -->
<robot name="franka">
  <material name="shell"><color rgba="0.94 0.94 0.94 1"/></material>
  <material name="joint"><color rgba="0.2 0.2 0.22 1"/></material>

  <link name="panda_link0">
    <inertial>
      <origin xyz="-0.0172 0.0004 0.0745"/>
      <mass value="2.3966"/>
      <inertia ixx="0.009" iyy="0.0115" izz="0.0085" ixy="0" ixz="0.002" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.069"/><geometry><cylinder radius="0.062" length="0.138"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="-0.075 0 0.0375"/><geometry><box size="0.15 0.13 0.075"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 0.0075"/><geometry><cylinder radius="0.085" length="0.015"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 0.069"/><geometry><cylinder radius="0.062" length="0.138"/></geometry></collision>
    <collision><origin xyz="-0.075 0 0.0375"/><geometry><box size="0.15 0.13 0.075"/></geometry></collision>
  </link>

  <joint name="panda_joint1" type="revolute">
    <parent link="panda_link0"/>
    <child link="panda_link1"/>
    <origin xyz="0 0 0.333"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8973" upper="2.8973" effort="87" velocity="2.175"/>
  </joint>
  <link name="panda_link1">
    <inertial>
      <origin xyz="0.00033 -0.02204 -0.04762"/>
      <mass value="2.7907"/>
      <inertia ixx="0.01564782655" iyy="0.01439883526" izz="0.00500443991" ixy="5.31236e-06" ixz="-3.676721e-05" iyz="-0.00248480843"/>
    </inertial>
    <visual><origin xyz="0 0 -0.16"/><geometry><cylinder radius="0.055" length="0.06"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.0325 -0.0675" rpy="0 0.4487 -1.5708"/><geometry><cylinder radius="0.052" length="0.1498"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.0575 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.055" length="0.115"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.12 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.042" length="0.01"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 -0.16"/><geometry><cylinder radius="0.055" length="0.06"/></geometry></collision>
    <collision><origin xyz="0 -0.0325 -0.0675" rpy="0 0.4487 -1.5708"/><geometry><cylinder radius="0.052" length="0.1498"/></geometry></collision>
    <collision><origin xyz="0 -0.0575 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.055" length="0.115"/></geometry></collision>
  </link>

  <joint name="panda_joint2" type="revolute">
    <parent link="panda_link1"/>
    <child link="panda_link2"/>
    <origin xyz="0 0 0" rpy="-1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.7628" upper="1.7628" effort="87" velocity="2.175"/>
  </joint>
  <link name="panda_link2">
    <inertial>
      <origin xyz="0.00038 -0.09211 0.01908"/>
      <mass value="2.542"/>
      <inertia ixx="0.01662427728" iyy="0.00462501261" izz="0.01545124526" ixy="3.086077e-05" ixz="8.3594e-06" iyz="0.0035589983"/>
    </inertial>
    <visual><origin xyz="0 0 0.0575"/><geometry><cylinder radius="0.055" length="0.115"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 0.12"/><geometry><cylinder radius="0.042" length="0.01"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 -0.0675 0.0325" rpy="0 2.0195 -1.5708"/><geometry><cylinder radius="0.052" length="0.1498"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.162 0" rpy="0 1.5708 -1.5708"/><geometry><cylinder radius="0.055" length="0.064"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.0575"/><geometry><cylinder radius="0.055" length="0.115"/></geometry></collision>
    <collision><origin xyz="0 -0.0675 0.0325" rpy="0 2.0195 -1.5708"/><geometry><cylinder radius="0.052" length="0.1498"/></geometry></collision>
    <collision><origin xyz="0 -0.162 0" rpy="0 1.5708 -1.5708"/><geometry><cylinder radius="0.055" length="0.064"/></geometry></collision>
  </link>

  <joint name="panda_joint3" type="revolute">
    <parent link="panda_link2"/>
    <child link="panda_link3"/>
    <origin xyz="0 -0.316 0" rpy="1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8973" upper="2.8973" effort="87" velocity="2.175"/>
  </joint>
  <link name="panda_link3">
    <inertial>
      <origin xyz="0.05152 0.01696 -0.02971"/>
      <mass value="2.2513"/>
      <inertia ixx="0.00631741992" iyy="0.00866285493" izz="0.00657804051" ixy="0.00097309955" ixz="0.00292525834" iyz="0.00093469224"/>
    </inertial>
    <visual><origin xyz="0 0 -0.098"/><geometry><cylinder radius="0.055" length="0.046"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.04125 0.0275 -0.04" rpy="0 0.8919 0.588"/><geometry><cylinder radius="0.048" length="0.1274"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.0825 0.05 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.055" length="0.1"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.0825 0.105 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.042" length="0.01"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 -0.098"/><geometry><cylinder radius="0.055" length="0.046"/></geometry></collision>
    <collision><origin xyz="0.04125 0.0275 -0.04" rpy="0 0.8919 0.588"/><geometry><cylinder radius="0.048" length="0.1274"/></geometry></collision>
    <collision><origin xyz="0.0825 0.05 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.055" length="0.1"/></geometry></collision>
  </link>

  <joint name="panda_joint4" type="revolute">
    <parent link="panda_link3"/>
    <child link="panda_link4"/>
    <origin xyz="0.0825 0 0" rpy="1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.0718" upper="-0.0698" effort="87" velocity="2.175"/>
  </joint>
  <link name="panda_link4">
    <inertial>
      <origin xyz="-0.05113 0.05825 0.01698"/>
      <mass value="2.2037"/>
      <inertia ixx="0.00812402873" iyy="0.00812402873" izz="0.00812402873" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.055" length="0.1"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 0.105"/><geometry><cylinder radius="0.042" length="0.01"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="-0.04125 0.0425 0.0275" rpy="0 2.0055 2.3413"/><geometry><cylinder radius="0.048" length="0.1306"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="-0.0825 0.102 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.055" length="0.044"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.055" length="0.1"/></geometry></collision>
    <collision><origin xyz="-0.04125 0.0425 0.0275" rpy="0 2.0055 2.3413"/><geometry><cylinder radius="0.048" length="0.1306"/></geometry></collision>
    <collision><origin xyz="-0.0825 0.102 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.055" length="0.044"/></geometry></collision>
  </link>

  <joint name="panda_joint5" type="revolute">
    <parent link="panda_link4"/>
    <child link="panda_link5"/>
    <origin xyz="-0.0825 0.384 0" rpy="-1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8973" upper="2.8973" effort="12" velocity="2.61"/>
  </joint>
  <link name="panda_link5">
    <inertial>
      <origin xyz="-5e-05 0.0373 -0.0928"/>
      <mass value="2.2855"/>
      <inertia ixx="0.02297014781" iyy="0.02095060919" izz="0.00430606551" ixy="-9.49345e-06" ixz="-2.063156e-05" iyz="0.00382345782"/>
    </inertial>
    <visual><origin xyz="0 0 -0.225"/><geometry><cylinder radius="0.055" length="0.07"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.056 -0.11" rpy="0 0.3612 1.5708"/><geometry><cylinder radius="0.032" length="0.1924"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.0815 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.048" length="0.073"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.123 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.038" length="0.01"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 -0.225"/><geometry><cylinder radius="0.055" length="0.07"/></geometry></collision>
    <collision><origin xyz="0 0.056 -0.11" rpy="0 0.3612 1.5708"/><geometry><cylinder radius="0.032" length="0.1924"/></geometry></collision>
    <collision><origin xyz="0 0.0815 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.048" length="0.073"/></geometry></collision>
  </link>

  <joint name="panda_joint6" type="revolute">
    <parent link="panda_link5"/>
    <child link="panda_link6"/>
    <origin xyz="0 0 0" rpy="1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.0175" upper="3.7525" effort="12" velocity="2.61"/>
  </joint>
  <link name="panda_link6">
    <inertial>
      <origin xyz="0.06572 -0.00371 0.00153"/>
      <mass value="1.353"/>
      <inertia ixx="0.00087964522" iyy="0.00277796968" izz="0.00286701969" ixy="-0.00021487814" ixz="-0.00011911662" iyz="1.274322e-05"/>
    </inertial>
    <visual><origin xyz="0 0 0.0005"/><geometry><cylinder radius="0.046" length="0.089"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.044 0.01 0.004" rpy="0 1.6592 0.2235"/><geometry><cylinder radius="0.038" length="0.0906"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.088 0.01 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.044" length="0.12"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.088 0.075 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.034" length="0.01"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 0.0005"/><geometry><cylinder radius="0.046" length="0.089"/></geometry></collision>
    <collision><origin xyz="0.044 0.01 0.004" rpy="0 1.6592 0.2235"/><geometry><cylinder radius="0.038" length="0.0906"/></geometry></collision>
    <collision><origin xyz="0.088 0.01 0" rpy="0 1.5708 1.5708"/><geometry><cylinder radius="0.044" length="0.12"/></geometry></collision>
  </link>

  <joint name="panda_joint7" type="revolute">
    <parent link="panda_link6"/>
    <child link="panda_link7"/>
    <origin xyz="0.088 0 0" rpy="1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8973" upper="2.8973" effort="12" velocity="2.61"/>
  </joint>
  <link name="panda_link7">
    <inertial>
      <origin xyz="0.00089 -0.00044 0.05491"/>
      <mass value="0.35973"/>
      <inertia ixx="0.00019541063" iyy="0.00019210361" izz="0.00017936256" ixy="1.65231e-06" ixz="1.48826e-06" iyz="-1.31132e-06"/>
    </inertial>
    <visual><origin xyz="0 0 0.075"/><geometry><cylinder radius="0.044" length="0.046"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 0.1025"/><geometry><cylinder radius="0.032" length="0.009"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 0.075"/><geometry><cylinder radius="0.044" length="0.046"/></geometry></collision>
  </link>

  <joint name="panda_hand_joint" type="fixed">
    <parent link="panda_link7"/>
    <child link="panda_hand"/>
    <origin xyz="0 0 0.107" rpy="0 0 -0.785398163"/>
  </joint>
  <link name="panda_hand">
    <inertial>
      <origin xyz="-3.76e-05 0.0119128 0.020726"/>
      <mass value="0.6544"/>
      <inertia ixx="0.00186" iyy="0.0003" izz="0.00174" ixy="0" ixz="0" iyz="-2e-05"/>
    </inertial>
    <visual><origin xyz="0 0 0.0355"/><geometry><box size="0.052 0.2 0.061"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.028 0.089"/><geometry><box size="0.02 0.016 0.046"/></geometry><material name="joint"/></visual>
    <visual><origin xyz="0 -0.028 0.089"/><geometry><box size="0.02 0.016 0.046"/></geometry><material name="joint"/></visual>
    <collision><origin xyz="0 0 0.0355"/><geometry><box size="0.052 0.2 0.061"/></geometry></collision>
    <collision><origin xyz="0 0.028 0.089"/><geometry><box size="0.02 0.016 0.046"/></geometry></collision>
    <collision><origin xyz="0 -0.028 0.089"/><geometry><box size="0.02 0.016 0.046"/></geometry></collision>
  </link>

  <joint name="panda_hand_tcp_joint" type="fixed">
    <parent link="panda_hand"/>
    <child link="panda_hand_tcp"/>
    <origin xyz="0 0 0.1034"/>
  </joint>
  <link name="panda_hand_tcp"/>

  <!-- These replace the visual shapes when the user has the maker's files. -->
  <maker_meshes repository="frankarobotics/franka_description" folder="meshes/robot_arms/fer/visual" scale="1">
    <part link="panda_link0" file="link0.dae"/>
    <part link="panda_link1" file="link1.dae"/>
    <part link="panda_link2" file="link2.dae"/>
    <part link="panda_link3" file="link3.dae"/>
    <part link="panda_link4" file="link4.dae"/>
    <part link="panda_link5" file="link5.dae"/>
    <part link="panda_link6" file="link6.dae"/>
    <part link="panda_link7" file="link7.dae"/>
    <part link="panda_hand" file="hand.dae"/>
    <part link="panda_hand" file="finger.dae" xyz="0 0.02 0.0584"/>
    <part link="panda_hand" file="finger.dae" xyz="0 -0.02 0.0584" rpy="0 0 3.14159"/>
  </maker_meshes>
</robot>
