<?xml version="1.0"?>
<!-- Two SO-101s side by side, 30 cm apart. Copy this, and give your own arms and places.
     The build makes so101.xacro, so100.xacro and omx.xacro from the URDFs of those names. -->
<robot name="two_arms" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="$(find neural_actuator_ros)/urdf/so101.xacro"/>
  <link name="world"/>
  <xacro:so101 prefix="left/" parent="world" xyz="0 0.15 0" rpy="0 0 0"/>
  <xacro:so101 prefix="right/" parent="world" xyz="0 -0.15 0" rpy="0 0 0"/>
</robot>
