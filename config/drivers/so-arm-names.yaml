# The joint names of the first SO-ARM models, which many drivers and simulators have kept.
format_version: 1
robots: [so101, so100]
joints:
  shoulder_pan: {name: Rotation}
  shoulder_lift: {name: Pitch}
  elbow_flex: {name: Elbow}
  wrist_flex: {name: Wrist_Pitch}
  wrist_roll: {name: Wrist_Roll}
  gripper: {name: Jaw}
doubt: >-
  Models with these names differ in their zeros and directions. They are taken to be those of our
  URDF, and the forces are wrong if they are not.
