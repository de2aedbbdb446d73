format_version: 1
name: so100
urdf: ../../urdf/so100.urdf
profile: ../profiles/so100.yaml
servo: sts3215
base_frame: base_link
tool_frame: gripper_frame_link
period: 0.016
gripper: gripper
jaw: {radius: 0.08}  # metres from its hinge to the tool frame; it is shut at its lower limit
joints:
  - {name: shoulder_pan, id: 1, home: 0.0}
  - {name: shoulder_lift, id: 2, home: -0.3, square: 0.017453, folded: [-3.0, -1.45]}
  - {name: elbow_flex, id: 3, home: 0.3, square: 0.122173, folded: [1.2, 3.0]}
  - {name: wrist_flex, id: 4, home: 0.9, square: 0.122173}
  - {name: wrist_roll, id: 5, home: 0.0}
  - {name: gripper, id: 6, home: 0.6}
nad:
  # The jaw's columns hold LeRobot's 0-100 opening times pi/180, and 100 is 1463 encoder steps.
  gripper_angle: {scale: 1.28583984375, offset: -0.174533}
  columns:
    - {each: pos, channel: position}
    - {each: goal_pos, channel: goal}
    - {each: current, channel: current, unit: counts of 6.5 mA, scale: 0.0065}
    - {each: vel, channel: velocity, unit: steps/s, scale: 0.0015339807878856412}
    # The load register opposes the joint's direction.
    - {each: load, channel: duty, unit: thousandths of full duty, scale: -0.001}
    - {each: temp, channel: temperature}
    - {each: volts, channel: voltage, unit: decivolts, scale: 0.1}
    - {axes: force, channel: force}
    # Without this column, the header would be the SO-101's.
    - {name: so100, default: 1}
