# brukg/SO-100-arm at fcc4092, with so_arm_100_hardware, which counts radians from tick 2048.
format_version: 1
robots: [so100]
# The offsets put our URDF into the pose of its so_100_arm_5dof_hardware.urdf.
joints:
  shoulder_pan: {name: Shoulder_Rotation, offset: 0.6}
  shoulder_lift: {name: Shoulder_Pitch, offset: 0.172453}
  elbow_flex: {name: Elbow, offset: -0.178827}
  wrist_flex: {name: Wrist_Pitch, offset: -0.109031}
  wrist_roll: {name: Wrist_Roll, offset: -0.513716}
  gripper: {name: Gripper, offset: 0.3}
# The load register in percent, which opposes the joint's direction.
effort: {channel: duty, scale: -0.01}
doubt: >-
  Its zeros are those of its own URDF, which fits one arm's servo horns. They are right only if
  its model in RViz stands as your arm does. Otherwise give a mapping's `calibration` or offsets.
