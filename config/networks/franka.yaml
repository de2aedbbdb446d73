# As sts3215.yaml, for the Franka. Its fingers replay the recording, so feature 51 is always zero.
format_version: 1
features:
  - {columns: target1..N, std_floor: 0.05}
  - {columns: pos1..N, std_floor: 0.05}
  - {columns: gripper_width}
  - {columns: tau_d1..N}
  - {columns: vel1..N}
  - {columns: motor_pos1..N, std_floor: 0.05}
  - {columns: motor_vel1..N}
  - {columns: gripper_width}
  - {columns: target1..N, minus: pos1..N, std_floor: 0.05}
  - {columns: gripper_width, minus: gripper_width}
# `target` is no NAD column: it is the recorded pose some frames later, times a gain.
target: {frames: 5, gain: 1.03}
# The fractions dropped from each end of a file, where its labels do not hold.
trim: [0.3, 0.25]
period: 0.016
substeps: 8
speed_limit: 100.0
# These joints have position servos, so the network's "torque" is a position command.
joints:
  - position: pos1..N
    velocity: vel1..N
    damping: 1.0
    armature: 0.1
    output_limit: [87.0, 87.0, 87.0, 87.0, 12.0, 12.0, 12.0]
    servo_stiffness: [4500.0, 4500.0, 3500.0, 3500.0, 2000.0, 2000.0, 2000.0]
    servo_damping: [450.0, 450.0, 350.0, 350.0, 200.0, 200.0, 200.0]
    loss_weight: [1.0, 1.0, 1.0, 1.0, 1.5, 2.0, 1.5]
residual: {columns: target1..N, gain: 0.970874}
