# ROBOTIS-GIT/open_manipulator at 3fd6fa9, for the OpenManipulator-X.
format_version: 1
robots: [omx]
# The Present Current register. The position loop has an I gain of 100, so a joint reaches its goal
# whatever it carries, and only the current shows the torque.
effort: {channel: current, scale: 0.00269, counts: true, required: true}
joints:
  # The driver gives 0.017626621790 mm a tick, as if the finger had no crank.
  gripper_left_joint: {scale: 87.02636}
doubt: The gripper's scale is that of its releases since November 2025.
