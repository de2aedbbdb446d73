format_version: 1
name: so101
urdf: ../../urdf/so101.urdf
profile: ../profiles/so101.yaml
servo: sts3215
base_frame: base_link
tool_frame: gripper_frame_link
period: 0.016
gripper: gripper
joints:
  - {name: shoulder_pan, id: 1, home: 0.0}
  - {name: shoulder_lift, id: 2, home: -0.3}
  - {name: elbow_flex, id: 3, home: 0.2}
  - {name: wrist_flex, id: 4, home: 0.8}
  - {name: wrist_roll, id: 5, home: 0.0}
  - {name: gripper, id: 6, home: 0.6}
