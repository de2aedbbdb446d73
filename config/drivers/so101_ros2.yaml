# nimiCurtis/so101_ros2 at 953a3de, which passes LeRobot's degrees on as radians.
format_version: 1
robots: [so101, so100]
recognised_by:
  joint_states_raw: sensor_msgs/msg/JointState
  joint_commands: std_msgs/msg/Float64MultiArray
# The first is stamped as the servos are read. The second repeats it on another clock.
states: [joint_states_raw, joint_states]
ordered_lists: [joint_commands]
# Its launch files have LeRobot keep each goal within 10 degrees, or 10% of the jaw's range.
joints:
  shoulder_pan: {max_lead: 0.174533}
  shoulder_lift: {max_lead: 0.174533}
  elbow_flex: {max_lead: 0.174533}
  wrist_flex: {max_lead: 0.174533}
  wrist_roll: {max_lead: 0.174533}
  # LeRobot's opening of 0 to 100 is sent as 0 to pi. We take 100 as 1463 encoder steps.
  gripper: {scale: 0.714355, offset: -0.174533, max_lead: 0.224421}
doubt: >-
  Its defaults are assumed: `use_degrees` on, a `max_relative_target` of 10, and a gripper that
  runs from 0 to pi.
