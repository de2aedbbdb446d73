# As sts3215.yaml, for the OpenManipulator-X.
format_version: 1
features:
  - {columns: goal_pos1..N, std_floor: 0.05}
  - {columns: pos1..A, std_floor: 0.05}
  - {columns: aperture}
  - {columns: current1..N, std_floor: 10.0}
  - {columns: vel1..N, std_floor: 0.1}
  - {columns: volts1..N, std_floor: 0.1}
  - {columns: temp1..N}
  - {columns: goal_aperture}
  - {columns: goal_pos1..A, minus: pos1..A, std_floor: 0.05}
  - {columns: goal_aperture, minus: aperture}
period: 0.017
substeps: 4
speed_limit: 10.0
joints:
  - position: pos1..A
    velocity: vel1..A
    damping: 1.0
    armature: 0.1
    output_limit: 5.0
    loss_weight: 1.25
  # One slide [m] stands for the two coupled fingers, so it has the damping and armature of both.
  - position: aperture
    position_scale: 1000.0
    velocity: velN..N
    damping: 2.0
    armature: 0.2
    output_limit: 1.5
    lower: -0.011
    upper: 0.02
    loss_weight: 0.1
residual: {columns: current1..A, gain: 0.0013}
