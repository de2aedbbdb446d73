<?xml version="1.0"?>
<!-- SO-101 follower. Link figures: TheRobotStudio/SO-ARM100, so101_new_calib (Apache-2.0).
     wrist_flex is widened from 1.658 to 1.8 rad, as in the Neural Actuation Dataset's model. -->
<robot name="so101">
  <material name="printed"><color rgba="0.98 0.78 0.16 1"/></material>
  <material name="servo"><color rgba="0.13 0.13 0.14 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0.0137179 -5.1971e-05 0.0334843"/>
      <mass value="0.147"/>
      <inertia ixx="0.000114686" iyy="0.000136117" izz="0.000130364" ixy="-4.59787e-07" ixz="4.97151e-06" iyz="9.7527e-08"/>
    </inertial>
    <visual><origin xyz="-0.001 0 0.007"/><geometry><box size="0.042 0.1 0.014"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.042 0.028 0.007"/><geometry><box size="0.044 0.032 0.014"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.042 -0.028 0.007"/><geometry><box size="0.044 0.032 0.014"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.013 0 0.0415"/><geometry><box size="0.03 0.048 0.055"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.011 0 0.0415"/><geometry><box size="0.018 0.044 0.055"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0265 0 0.044"/><geometry><box size="0.045 0.024 0.036"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="-0.001 0 0.007"/><geometry><box size="0.042 0.1 0.014"/></geometry></collision>
    <collision><origin xyz="0.042 0.028 0.007"/><geometry><box size="0.044 0.032 0.014"/></geometry></collision>
    <collision><origin xyz="0.042 -0.028 0.007"/><geometry><box size="0.044 0.032 0.014"/></geometry></collision>
    <collision><origin xyz="-0.013 0 0.0415"/><geometry><box size="0.03 0.048 0.055"/></geometry></collision>
  </link>

  <joint name="shoulder_pan" type="revolute">
    <parent link="base_link"/>
    <child link="shoulder_link"/>
    <origin xyz="0.0388353 -9e-09 0.0624" rpy="3.141592654 0 -3.141592654"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.919862177" upper="1.919862177" effort="2.9" velocity="4.7"/>
  </joint>
  <link name="shoulder_link">
    <inertial>
      <origin xyz="-0.0307604 -1.6673e-05 -0.0252713"/>
      <mass value="0.100006"/>
      <inertia ixx="8.3759e-05" iyy="8.10403e-05" izz="2.39783e-05" ixy="7.5552e-08" ixz="-1.16342e-06" iyz="1.54663e-07"/>
    </inertial>
    <visual><origin xyz="-0.0345 0 0.0175"/><geometry><box size="0.023 0.036 0.055"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.0115 0 -0.005"/><geometry><box size="0.023 0.024 0.01"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.0115 0 0.0405"/><geometry><box size="0.023 0.024 0.009"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0 0 -0.005"/><geometry><cylinder radius="0.012" length="0.01"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0 0 0.0405"/><geometry><cylinder radius="0.012" length="0.009"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.0325 0 -0.024"/><geometry><box size="0.035 0.05 0.028"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.0305 0 -0.051"/><geometry><box size="0.025 0.036 0.026"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="-0.0345 0 0.0175"/><geometry><box size="0.023 0.036 0.055"/></geometry></collision>
    <collision><origin xyz="-0.0325 0 -0.024"/><geometry><box size="0.035 0.05 0.028"/></geometry></collision>
    <collision><origin xyz="-0.0305 0 -0.051"/><geometry><box size="0.025 0.036 0.026"/></geometry></collision>
  </link>

  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder_link"/>
    <child link="upper_arm_link"/>
    <origin xyz="-0.0303992 -0.0182778 -0.0542" rpy="-1.570796327 -1.570796327 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.745329252" upper="1.745329252" effort="2.9" velocity="4.7"/>
  </joint>
  <link name="upper_arm_link">
    <inertial>
      <origin xyz="-0.0898471 -0.00838224 0.0184089"/>
      <mass value="0.103"/>
      <inertia ixx="4.08002e-05" iyy="0.000147318" izz="0.000142487" ixy="-1.97819e-05" ixz="-4.0302e-08" iyz="8.973e-09"/>
    </inertial>
    <visual><origin xyz="-0.026 0 -0.0055"/><geometry><box size="0.052 0.024 0.011"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.026 0 0.0425"/><geometry><box size="0.052 0.024 0.011"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0 0 -0.0055"/><geometry><cylinder radius="0.012" length="0.011"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0 0 0.0425"/><geometry><cylinder radius="0.012" length="0.011"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.075 0 0.0185"/><geometry><box size="0.05 0.024 0.051"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.115 0.001 0.0185"/><geometry><box size="0.03 0.022 0.047"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.1125 -0.024 0.0185"/><geometry><box size="0.025 0.028 0.037"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="-0.026 0 -0.0055"/><geometry><box size="0.052 0.024 0.011"/></geometry></collision>
    <collision><origin xyz="-0.026 0 0.0425"/><geometry><box size="0.052 0.024 0.011"/></geometry></collision>
    <collision><origin xyz="-0.075 0 0.0185"/><geometry><box size="0.05 0.024 0.051"/></geometry></collision>
    <collision><origin xyz="-0.115 0.001 0.0185"/><geometry><box size="0.03 0.022 0.047"/></geometry></collision>
    <collision><origin xyz="-0.1125 -0.024 0.0185"/><geometry><box size="0.025 0.028 0.037"/></geometry></collision>
  </link>

  <joint name="elbow_flex" type="revolute">
    <parent link="upper_arm_link"/>
    <child link="lower_arm_link"/>
    <origin xyz="-0.11257 -0.028 0" rpy="0 0 1.570796327"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.69" upper="1.69" effort="2.9" velocity="4.7"/>
  </joint>
  <link name="lower_arm_link">
    <inertial>
      <origin xyz="-0.0980701 0.00324376 0.0182831"/>
      <mass value="0.104"/>
      <inertia ixx="2.87438e-05" iyy="0.000159844" izz="0.00014529" ixy="7.41152e-06" ixz="1.26409e-06" iyz="-4.9019e-08"/>
    </inertial>
    <visual><origin xyz="-0.024 0 -0.005"/><geometry><box size="0.048 0.024 0.01"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.024 0 0.042"/><geometry><box size="0.048 0.024 0.01"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0 0 -0.005"/><geometry><cylinder radius="0.012" length="0.01"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0 0 0.042"/><geometry><cylinder radius="0.012" length="0.01"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.0685 0 0.0185"/><geometry><box size="0.045 0.024 0.051"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.105 0.0035 0.0195"/><geometry><box size="0.028 0.035 0.053"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.132 0.0055 0.0185"/><geometry><box size="0.026 0.025 0.037"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="-0.024 0 -0.005"/><geometry><box size="0.048 0.024 0.01"/></geometry></collision>
    <collision><origin xyz="-0.024 0 0.042"/><geometry><box size="0.048 0.024 0.01"/></geometry></collision>
    <collision><origin xyz="-0.0685 0 0.0185"/><geometry><box size="0.045 0.024 0.051"/></geometry></collision>
    <collision><origin xyz="-0.105 0.0035 0.0195"/><geometry><box size="0.028 0.035 0.053"/></geometry></collision>
    <collision><origin xyz="-0.132 0.0055 0.0185"/><geometry><box size="0.026 0.025 0.037"/></geometry></collision>
  </link>

  <joint name="wrist_flex" type="revolute">
    <parent link="lower_arm_link"/>
    <child link="wrist_link"/>
    <origin xyz="-0.1349 0.0052 0" rpy="0 0 -1.570796327"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.8" upper="1.8" effort="2.9" velocity="4.7"/>
  </joint>
  <link name="wrist_link">
    <inertial>
      <origin xyz="-0.000103312 -0.0386143 0.0281156"/>
      <mass value="0.079"/>
      <inertia ixx="3.68263e-05" iyy="2.5391e-05" izz="2.1e-05" ixy="1.7893e-08" ixz="-5.2813e-08" iyz="3.6412e-06"/>
    </inertial>
    <visual><origin xyz="0 -0.012 -0.0045"/><geometry><box size="0.024 0.024 0.009"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0 -0.012 0.0415"/><geometry><box size="0.024 0.024 0.009"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0 0 -0.0045"/><geometry><cylinder radius="0.012" length="0.009"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0 0 0.0415"/><geometry><cylinder radius="0.012" length="0.009"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0 -0.034 0.022"/><geometry><box size="0.03 0.024 0.056"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0 -0.0425 0.0305"/><geometry><box size="0.024 0.037 0.045"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="0 -0.012 -0.0045"/><geometry><box size="0.024 0.024 0.009"/></geometry></collision>
    <collision><origin xyz="0 -0.012 0.0415"/><geometry><box size="0.024 0.024 0.009"/></geometry></collision>
    <collision><origin xyz="0 -0.034 0.022"/><geometry><box size="0.03 0.024 0.056"/></geometry></collision>
    <collision><origin xyz="0 -0.0425 0.0305"/><geometry><box size="0.024 0.037 0.045"/></geometry></collision>
  </link>

  <joint name="wrist_roll" type="revolute">
    <parent link="wrist_link"/>
    <child link="gripper_link"/>
    <origin xyz="0 -0.0611 0.0181" rpy="1.570796327 0.048679515 3.141592654"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.743847297" upper="2.841206309" effort="2.9" velocity="4.7"/>
  </joint>
  <link name="gripper_link">
    <inertial>
      <origin xyz="0.000213627 0.000245138 -0.025187"/>
      <mass value="0.087"/>
      <inertia ixx="2.75087e-05" iyy="4.33657e-05" izz="3.45059e-05" ixy="-3.35241e-07" ixz="-5.7352e-06" iyz="-5.1785e-08"/>
    </inertial>
    <visual><origin xyz="-0.003 0 -0.0055"/><geometry><box size="0.054 0.046 0.011"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.0245 0 -0.0245"/><geometry><box size="0.021 0.044 0.027"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.008 0 -0.0235"/><geometry><box size="0.044 0.036 0.025"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="-0.023 0 -0.052" rpy="0 -0.2 0"/><geometry><box size="0.014 0.022 0.032"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.0155 0 -0.085" rpy="0 -0.2 0"/><geometry><box size="0.009 0.014 0.038"/></geometry><material name="printed"/></visual>
    <collision><origin xyz="-0.003 0 -0.0055"/><geometry><box size="0.054 0.046 0.011"/></geometry></collision>
    <collision><origin xyz="-0.0245 0 -0.0245"/><geometry><box size="0.021 0.044 0.027"/></geometry></collision>
    <collision><origin xyz="0.008 0 -0.0235"/><geometry><box size="0.044 0.036 0.025"/></geometry></collision>
    <collision><origin xyz="-0.023 0 -0.052" rpy="0 -0.2 0"/><geometry><box size="0.014 0.022 0.032"/></geometry></collision>
    <collision><origin xyz="-0.0155 0 -0.085" rpy="0 -0.2 0"/><geometry><box size="0.009 0.014 0.038"/></geometry></collision>
  </link>

  <joint name="gripper" type="revolute">
    <parent link="gripper_link"/>
    <child link="moving_jaw_so101_v1_link"/>
    <origin xyz="0.0202 0.0188 -0.0234" rpy="1.570796327 -5.2e-08 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.174532978" upper="1.7453292" effort="2.9" velocity="4.7"/>
  </joint>
  <link name="moving_jaw_so101_v1_link">
    <inertial>
      <origin xyz="-0.00157495 -0.0300244 0.0192755"/>
      <mass value="0.012"/>
      <inertia ixx="6.61427e-06" iyy="1.89032e-06" izz="5.28738e-06" ixy="-3.19807e-07" ixz="-5.907e-09" iyz="-1.09945e-07"/>
    </inertial>
    <visual><origin xyz="0 -0.003 -0.002"/><geometry><box size="0.02 0.026 0.006"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0 -0.003 0.04"/><geometry><box size="0.02 0.026 0.006"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.001 -0.0185 0.019"/><geometry><box size="0.018 0.007 0.048"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.0025 -0.039 0.019"/><geometry><box size="0.015 0.034 0.016"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.006 -0.069 0.019"/><geometry><box size="0.008 0.026 0.012"/></geometry><material name="printed"/></visual>
    <collision><origin xyz="0 -0.003 -0.002"/><geometry><box size="0.02 0.026 0.006"/></geometry></collision>
    <collision><origin xyz="0 -0.003 0.04"/><geometry><box size="0.02 0.026 0.006"/></geometry></collision>
    <collision><origin xyz="-0.001 -0.0185 0.019"/><geometry><box size="0.018 0.007 0.048"/></geometry></collision>
    <collision><origin xyz="-0.0025 -0.039 0.019"/><geometry><box size="0.015 0.034 0.016"/></geometry></collision>
    <collision><origin xyz="-0.006 -0.069 0.019"/><geometry><box size="0.008 0.026 0.012"/></geometry></collision>
  </link>

  <joint name="gripper_frame_joint" type="fixed">
    <parent link="gripper_link"/>
    <child link="gripper_frame_link"/>
    <origin xyz="-0.0079 -0.000218121 -0.0981274" rpy="0 3.14159 0"/>
  </joint>
  <link name="gripper_frame_link"/>

  <!-- These replace the visual shapes when the user has the maker's files. -->
  <maker_meshes repository="TheRobotStudio/SO-ARM100" folder="Simulation/SO101/assets" scale="1">
    <part link="base_link" file="base_motor_holder_so101_v1.stl" xyz="-0.006365 -9.9e-05 -0.0024" rpy="1.5708 0 1.5708" material="printed"/>
    <part link="base_link" file="base_so101_v2.stl" xyz="-0.006365 0 -0.0024" rpy="1.5708 0 1.5708" material="printed"/>
    <part link="base_link" file="sts3215_03a_v1.stl" xyz="0.026335 0 0.0437" material="servo"/>
    <part link="base_link" file="waveshare_mounting_plate_so101_v2.stl" xyz="-0.030983 -0.000199 0.0474" rpy="1.5708 0 1.5708" material="printed"/>
    <part link="shoulder_link" file="sts3215_03a_v1.stl" xyz="-0.030399 0.000422 -0.0417" rpy="1.5708 1.5708 0" material="servo"/>
    <part link="shoulder_link" file="motor_holder_so101_base_v1.stl" xyz="-0.067599 -0.000178 0.01585" rpy="1.5708 -1.5708 0" material="printed"/>
    <part link="shoulder_link" file="rotation_pitch_so101_v1.stl" xyz="0.012201 2.2e-05 0.0464" rpy="-1.5708 0 0" material="printed"/>
    <part link="upper_arm_link" file="sts3215_03a_v1.stl" xyz="-0.11257 -0.0155 0.0187" rpy="-3.14159 0 -1.5708" material="servo"/>
    <part link="upper_arm_link" file="upper_arm_so101_v1.stl" xyz="-0.065085 0.012 0.0182" rpy="3.14159 0 0" material="printed"/>
    <part link="lower_arm_link" file="under_arm_so101_v1.stl" xyz="-0.06485 -0.032 0.0182" rpy="3.14159 0 0" material="printed"/>
    <part link="lower_arm_link" file="motor_holder_so101_wrist_v1.stl" xyz="-0.06485 -0.032 0.018" rpy="-3.14159 0 0" material="printed"/>
    <part link="lower_arm_link" file="sts3215_03a_v1.stl" xyz="-0.1224 0.0052 0.0187" rpy="-3.14159 0 -3.14159" material="servo"/>
    <part link="wrist_link" file="sts3215_03a_no_horn_v1.stl" xyz="0 -0.0424 0.0306" rpy="1.5708 1.5708 0" material="servo"/>
    <part link="wrist_link" file="wrist_roll_pitch_so101_v2.stl" xyz="0 -0.028 0.0181" rpy="-1.5708 -1.5708 0" material="printed"/>
    <part link="gripper_link" file="sts3215_03a_v1.stl" xyz="0.0077 0.0001 -0.0234" rpy="-1.5708 0 0" material="servo"/>
    <part link="gripper_link" file="wrist_roll_follower_so101_v1.stl" xyz="0 -0.000218 0.00095" rpy="-3.14159 0 0" material="printed"/>
    <part link="moving_jaw_so101_v1_link" file="moving_jaw_so101_v1.stl" xyz="0 0 0.0189" material="printed"/>
  </maker_meshes>
</robot>
