format_version: 1
name: omx
urdf: ../../urdf/omx.urdf
profile: ../profiles/omx.yaml
servo: xm430
base_frame: link1
tool_frame: end_effector_link
period: 0.016
gripper: gripper_left_joint
jaw: {gap: 0.038}  # metres between the fingers where their joints are at zero
joints:
  - {name: joint1, id: 11, home: 0.0}
  - {name: joint2, id: 12, home: -0.2}
  - {name: joint3, id: 13, home: 0.0}
  - {name: joint4, id: 14, home: 0.8}
  # The crank is fitted to NAD's `pos5` and `aperture` columns, which it matches within 0.01 mm.
  - name: gripper_left_joint
    id: 15
    home: 0.2
    limits: [-1.3, 0.9]
    crank: {radius: 0.018587, rod: 0.027565, offset: 0.020306}
nad:
  columns:
    - {each: pos, channel: position}
    - {name: aperture, channel: position, unit: mm, scale: 0.001}
    - {each: goal_pos, channel: goal}
    - {name: goal_aperture, channel: goal, unit: mm, scale: 0.001}
    - {each: current, channel: current, unit: mA, scale: 0.001}
    - {each: vel, channel: velocity}
    - {each: temp, channel: temperature}
    - {each: pwm, channel: duty, unit: counts of 885 at full duty, scale: 0.0011299435028248588}
    - {each: volts, channel: voltage}
    - {axes: force, channel: force}
    - {axes: force_gripper, default: 0}
