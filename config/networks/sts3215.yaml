# The NeuralActuator network's inputs and simulator for arms on STS3215 servos, as published for
# the SO-101. Names and units are NAD's. In a range, N counts all joints and A all but the gripper.
format_version: 1
features:
  - {columns: goal_pos1..N, std_floor: 0.05}
  - {columns: pos1..N, std_floor: 0.05}
  - {columns: load1..N}
  - {columns: vel1..N}
  - {columns: volts1..N}
  - {columns: temp1..N}
  - {columns: goal_pos1..N, minus: pos1..N, std_floor: 0.05}
period: 0.01605
substeps: 5
speed_limit: 10.0
# The simulated joints. A rollout overwrites their `position` and `velocity` columns.
joints:
  - position: pos1..N
    velocity: vel1..N
    velocity_scale: 651.8986469
    damping: 0.6
    armature: 0.028
    friction_loss: 0.052
    output_limit: 5.0
# The gain is not published. This one is the stall torque per count of load, which opposes the joint.
residual: {columns: load1..A, gain: -0.003}
