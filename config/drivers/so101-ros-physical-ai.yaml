# legalaspro/so101-ros-physical-ai at 58318c9, which counts radians from tick 2048 of each servo.
format_version: 1
robots: [so101, so100]
recognised_by:
  forward_controller/commands: std_msgs/msg/Float64MultiArray
  arm_forward_controller/commands: std_msgs/msg/Float64MultiArray
  trajectory_controller/controller_state: control_msgs/msg/JointTrajectoryControllerState
  arm_trajectory_controller/controller_state: control_msgs/msg/JointTrajectoryControllerState
ordered_lists: [forward_controller/commands, arm_forward_controller/commands]
doubt: >-
  Its zero is the pose in which you held the arm for `lerobot-calibrate`, which can be 0.1 rad or
  more from ours. A mapping's `calibration` corrects that.
