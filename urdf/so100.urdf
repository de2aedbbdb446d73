<?xml version="1.0"?>
<!-- SO-100 follower. Link figures: TheRobotStudio/SO-ARM100, Simulation/SO100 (Apache-2.0).
     Zeros and signs are those of LeRobot's calibration, and not the maker's: each zero lies midway
     between the stops in the maker's meshes. All links' axes are the base's when the upper arm is
     upright and the rest is level, with the moving jaw on top.
     The maker's masses are those of solid parts. The profiles scale them to printed ones. -->
<robot name="so100">
  <material name="printed"><color rgba="0.98 0.78 0.16 1"/></material>
  <material name="servo"><color rgba="0.13 0.13 0.14 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="1.0"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.006 0 0.008"/><geometry><box size="0.042 0.1 0.016"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0485 0.028 0.008"/><geometry><box size="0.043 0.032 0.016"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0485 -0.028 0.008"/><geometry><box size="0.043 0.032 0.016"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="-0.006 0 0.044"/><geometry><box size="0.032 0.048 0.056"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0185 0 0.044"/><geometry><box size="0.017 0.044 0.056"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0325 0 0.0465"/><geometry><box size="0.045 0.024 0.037"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="0.006 0 0.008"/><geometry><box size="0.042 0.1 0.016"/></geometry></collision>
    <collision><origin xyz="0.0485 0.028 0.008"/><geometry><box size="0.043 0.032 0.016"/></geometry></collision>
    <collision><origin xyz="0.0485 -0.028 0.008"/><geometry><box size="0.043 0.032 0.016"/></geometry></collision>
    <collision><origin xyz="-0.006 0 0.044"/><geometry><box size="0.032 0.048 0.056"/></geometry></collision>
  </link>

  <joint name="shoulder_pan" type="revolute">
    <parent link="base_link"/>
    <child link="shoulder_link"/>
    <origin xyz="0.0452 0 0.0165"/>
    <axis xyz="0 0 -1"/>
    <limit lower="-2" upper="2" effort="2.9" velocity="4.7"/>
  </joint>
  <link name="shoulder_link">
    <inertial>
      <origin xyz="0.031089 -9.07886e-05 0.0590972"/>
      <mass value="0.119226"/>
      <inertia ixx="3.13712e-05" iyy="5.94278e-05" izz="5.89975e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.0348 0 0.0305"/><geometry><box size="0.024 0.036 0.056"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0058 0 0.0055"/><geometry><box size="0.034 0.024 0.01"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0058 0 0.054"/><geometry><box size="0.034 0.024 0.009"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0318 0 0.072"/><geometry><box size="0.036 0.05 0.027"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0306 0 0.099"/><geometry><box size="0.0245 0.036 0.027"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="0.0348 0 0.0305"/><geometry><box size="0.024 0.036 0.056"/></geometry></collision>
    <collision><origin xyz="0.0318 0 0.072"/><geometry><box size="0.036 0.05 0.027"/></geometry></collision>
    <collision><origin xyz="0.0306 0 0.099"/><geometry><box size="0.0245 0.036 0.027"/></geometry></collision>
  </link>

  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder_link"/>
    <child link="upper_arm_link"/>
    <origin xyz="0.0306 0 0.1025" rpy="0 -0.017453293 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.75" upper="1.75" effort="2.9" velocity="4.7"/>
  </joint>
  <link name="upper_arm_link">
    <inertial>
      <origin xyz="0.00310545 -1.72052e-05 0.0701802"/>
      <mass value="0.162409"/>
      <inertia ixx="7.01522e-05" iyy="0.000213312" izz="0.000167164" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.0002 -0.0265 0.025"/><geometry><box size="0.024 0.011 0.05"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0002 0.0265 0.025"/><geometry><box size="0.024 0.011 0.05"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0002 0 0.075"/><geometry><box size="0.024 0.05 0.05"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0002 0 0.115"/><geometry><box size="0.024 0.05 0.03"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0252 0 0.1125"/><geometry><box size="0.026 0.036 0.025"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="0.0002 -0.0265 0.025"/><geometry><box size="0.024 0.011 0.05"/></geometry></collision>
    <collision><origin xyz="0.0002 0.0265 0.025"/><geometry><box size="0.024 0.011 0.05"/></geometry></collision>
    <collision><origin xyz="0.0002 0 0.075"/><geometry><box size="0.024 0.05 0.05"/></geometry></collision>
    <collision><origin xyz="0.0002 0 0.115"/><geometry><box size="0.024 0.05 0.03"/></geometry></collision>
    <collision><origin xyz="0.0252 0 0.1125"/><geometry><box size="0.026 0.036 0.025"/></geometry></collision>
  </link>

  <joint name="elbow_flex" type="revolute">
    <parent link="upper_arm_link"/>
    <child link="lower_arm_link"/>
    <origin xyz="0.028 0 0.11257" rpy="0 -0.122173048 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.69" upper="1.69" effort="2.9" velocity="4.7"/>
  </joint>
  <link name="lower_arm_link">
    <inertial>
      <origin xyz="0.0768007 -0.00339604 0.00137796"/>
      <mass value="0.147968"/>
      <inertia ixx="4.84242e-05" iyy="0.000138803" izz="0.000107748" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.0242 -0.0265 0.0004"/><geometry><box size="0.048 0.011 0.024"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0242 0.022 0.0004"/><geometry><box size="0.048 0.008 0.024"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0697 -0.0015 0.0004"/><geometry><box size="0.043 0.053 0.024"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.1047 0.0005 0.0034"/><geometry><box size="0.027 0.049 0.036"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.1317 0 0.0049"/><geometry><box size="0.027 0.036 0.025"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="0.0242 -0.0265 0.0004"/><geometry><box size="0.048 0.011 0.024"/></geometry></collision>
    <collision><origin xyz="0.0242 0.022 0.0004"/><geometry><box size="0.048 0.008 0.024"/></geometry></collision>
    <collision><origin xyz="0.0697 -0.0015 0.0004"/><geometry><box size="0.043 0.053 0.024"/></geometry></collision>
    <collision><origin xyz="0.1047 0.0005 0.0034"/><geometry><box size="0.027 0.049 0.036"/></geometry></collision>
    <collision><origin xyz="0.1317 0 0.0049"/><geometry><box size="0.027 0.036 0.025"/></geometry></collision>
  </link>

  <joint name="wrist_flex" type="revolute">
    <parent link="lower_arm_link"/>
    <child link="wrist_link"/>
    <origin xyz="0.1349 0 0.0052" rpy="0 -0.122173048 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.85" upper="1.85" effort="2.9" velocity="4.7"/>
  </joint>
  <link name="wrist_link">
    <inertial>
      <origin xyz="0.0352279 -0.00852653 -2.34622e-05"/>
      <mass value="0.0661321"/>
      <inertia ixx="2.39041e-05" iyy="3.45403e-05" izz="1.94704e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.0123 -0.025 0.0002"/><geometry><box size="0.024 0.01 0.024"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0123 0.0235 0.0002"/><geometry><box size="0.024 0.009 0.024"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0343 -0.0035 0.0002"/><geometry><box size="0.024 0.059 0.03"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0423 -0.0125 0"/><geometry><box size="0.036 0.045 0.0245"/></geometry><material name="servo"/></visual>
    <collision><origin xyz="0.0123 -0.025 0.0002"/><geometry><box size="0.024 0.01 0.024"/></geometry></collision>
    <collision><origin xyz="0.0123 0.0235 0.0002"/><geometry><box size="0.024 0.009 0.024"/></geometry></collision>
    <collision><origin xyz="0.0343 -0.0035 0.0002"/><geometry><box size="0.024 0.059 0.03"/></geometry></collision>
    <collision><origin xyz="0.0423 -0.0125 0"/><geometry><box size="0.036 0.045 0.0245"/></geometry></collision>
  </link>

  <joint name="wrist_roll" type="revolute">
    <parent link="wrist_link"/>
    <child link="gripper_link"/>
    <origin xyz="0.0601 0 0"/>
    <axis xyz="-1 0 0"/>
    <limit lower="-3.14158" upper="3.14158" effort="2.9" velocity="4.7"/>
  </joint>
  <link name="gripper_link">
    <inertial>
      <origin xyz="0.0280167 0.000483583 -0.00552377"/>
      <mass value="0.0929859"/>
      <inertia ixx="4.64098e-05" iyy="2.72961e-05" izz="5.03136e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.0067 0 -0.0063"/><geometry><box size="0.011 0.046 0.055"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0252 0 -0.0248"/><geometry><box size="0.026 0.044 0.02"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0245 0 0.0077"/><geometry><box size="0.0245 0.036 0.045"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="0.0547 0 -0.0208"/><geometry><box size="0.033 0.022 0.016"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0887 0 -0.0133"/><geometry><box size="0.035 0.012 0.009"/></geometry><material name="printed"/></visual>
    <collision><origin xyz="0.0067 0 -0.0063"/><geometry><box size="0.011 0.046 0.055"/></geometry></collision>
    <collision><origin xyz="0.0252 0 -0.0248"/><geometry><box size="0.026 0.044 0.02"/></geometry></collision>
    <collision><origin xyz="0.0245 0 0.0077"/><geometry><box size="0.0245 0.036 0.045"/></geometry></collision>
    <collision><origin xyz="0.0547 0 -0.0208"/><geometry><box size="0.033 0.022 0.016"/></geometry></collision>
    <collision><origin xyz="0.0887 0 -0.0133"/><geometry><box size="0.035 0.012 0.009"/></geometry></collision>
  </link>

  <joint name="gripper" type="revolute">
    <parent link="gripper_link"/>
    <child link="moving_jaw_link"/>
    <origin xyz="0.0244 0 0.0202"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-0.174533" upper="2" effort="2.9" velocity="4.7"/>
  </joint>
  <link name="moving_jaw_link">
    <inertial>
      <origin xyz="0.0303473 -0.000449646 -0.00161745"/>
      <mass value="0.0202444"/>
      <inertia ixx="8.99651e-06" iyy="2.99548e-06" izz="1.11265e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.0023 -0.021 0"/><geometry><box size="0.025 0.006 0.02"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0023 0.021 0"/><geometry><box size="0.025 0.006 0.02"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0183 0 -0.0005"/><geometry><box size="0.007 0.048 0.019"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0388 0 -0.0025"/><geometry><box size="0.034 0.016 0.015"/></geometry><material name="printed"/></visual>
    <visual><origin xyz="0.0688 0 -0.0075"/><geometry><box size="0.026 0.01 0.009"/></geometry><material name="printed"/></visual>
    <collision><origin xyz="0.0023 -0.021 0"/><geometry><box size="0.025 0.006 0.02"/></geometry></collision>
    <collision><origin xyz="0.0023 0.021 0"/><geometry><box size="0.025 0.006 0.02"/></geometry></collision>
    <collision><origin xyz="0.0183 0 -0.0005"/><geometry><box size="0.007 0.048 0.019"/></geometry></collision>
    <collision><origin xyz="0.0388 0 -0.0025"/><geometry><box size="0.034 0.016 0.015"/></geometry></collision>
    <collision><origin xyz="0.0688 0 -0.0075"/><geometry><box size="0.026 0.01 0.009"/></geometry></collision>
  </link>

  <!-- The maker has no tool frame. This one is where the SO-101 has it on the same finger. -->
  <joint name="gripper_frame_joint" type="fixed">
    <parent link="gripper_link"/>
    <child link="gripper_frame_link"/>
    <origin xyz="0.0991 0 -0.0079" rpy="0 1.570796327 0"/>
  </joint>
  <link name="gripper_frame_link"/>

  <!-- These replace the visual shapes when the user has the maker's files. -->
  <maker_meshes repository="TheRobotStudio/SO-ARM100" folder="Simulation/SO100/assets" scale="1">
    <part link="base_link" file="Base.stl" rpy="0 0 1.5708" material="printed"/>
    <part link="base_link" file="Base_Motor.stl" rpy="0 0 1.5708" material="servo"/>
    <part link="shoulder_link" file="Rotation_Pitch.stl" rpy="1.5708 0 1.5708" material="printed"/>
    <part link="shoulder_link" file="Rotation_Pitch_Motor.stl" rpy="1.5708 0 1.5708" material="servo"/>
    <part link="upper_arm_link" file="Upper_Arm.stl" rpy="1.5708 0 1.5708" material="printed"/>
    <part link="upper_arm_link" file="Upper_Arm_Motor.stl" rpy="1.5708 0 1.5708" material="servo"/>
    <part link="lower_arm_link" file="Lower_Arm.stl" rpy="1.5708 0 1.5708" material="printed"/>
    <part link="lower_arm_link" file="Lower_Arm_Motor.stl" rpy="1.5708 0 1.5708" material="servo"/>
    <part link="wrist_link" file="Wrist_Pitch_Roll.stl" rpy="0 0 1.5708" material="printed"/>
    <part link="wrist_link" file="Wrist_Pitch_Roll_Motor.stl" rpy="0 0 1.5708" material="servo"/>
    <part link="gripper_link" file="Fixed_Jaw.stl" rpy="-1.5708 1.5708 0" material="printed"/>
    <part link="gripper_link" file="Fixed_Jaw_Motor.stl" rpy="-1.5708 1.5708 0" material="servo"/>
    <part link="moving_jaw_link" file="Moving_Jaw.stl" rpy="1.5708 -1.5708 0" material="printed"/>
  </maker_meshes>
</robot>
