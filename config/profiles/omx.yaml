format_version: 1
robot: omx
identified: false
source: Fitted on 3 recordings of the Neural Actuation Dataset (Dou et al., RSS 2026; MIT)
trained_on:
- b5ff6de485ca
- b4ddacd93bed
- 66dc8fcaed96
mass_scale: 1.0131
tool_mass: 0.0090414
tool_moment:
- -0.0012699
- 1.774e-05
- -0.0002164
joints:
  joint1:
    p_gain: 800.0
    position_gain: 4.4831
    velocity_gain: 0.031078
    startup_duty: 0.0
    max_duty: 1.0
    stall_torque: 6.507
    supply_voltage: 12.9
    viscous: 0.90206
    armature: 0.024789
    coulomb: 0.040535
    motor_friction: 0.16693
    load_friction: 0.2272
    stiction: 0.31608
    stribeck_speed: 0.083638
    zero_offset: -0.011655
    torque_noise: 0.062822
    baseline:
      friction: 0.0
      scatter: 0.0
      play: 0.0
  joint2:
    p_gain: 800.0
    position_gain: 4.6582
    velocity_gain: 0.028367
    startup_duty: 0.0
    max_duty: 1.0
    stall_torque: 6.4406
    supply_voltage: 12.9
    viscous: 0.96783
    armature: 0.024932
    coulomb: 0.049097
    motor_friction: 0.16856
    load_friction: 0.21768
    stiction: 0.33261
    stribeck_speed: 0.08337
    zero_offset: 0.018807
    torque_noise: 0.044582
    baseline:
      friction: 0.0
      scatter: 0.0
      play: 0.0
  joint3:
    p_gain: 800.0
    position_gain: 4.6168
    velocity_gain: 0.030223
    startup_duty: 0.00095124
    max_duty: 1.0
    stall_torque: 6.3057
    supply_voltage: 12.8
    viscous: 0.99446
    armature: 0.025073
    coulomb: 0.050024
    motor_friction: 0.17437
    load_friction: 0.22525
    stiction: 0.35142
    stribeck_speed: 0.083571
    zero_offset: 0.011454
    torque_noise: 0.05
    baseline:
      friction: 0.0
      scatter: 0.0
      play: 0.0
  joint4:
    p_gain: 800.0
    position_gain: 4.6627
    velocity_gain: 0.026673
    startup_duty: 0.0
    max_duty: 1.0
    stall_torque: 6.4632
    supply_voltage: 12.8
    viscous: 0.95537
    armature: 0.024919
    coulomb: 0.04793
    motor_friction: 0.17065
    load_friction: 0.2329
    stiction: 0.35166
    stribeck_speed: 0.083533
    zero_offset: 0.0044891
    torque_noise: 0.05
    baseline:
      friction: 0.0
      scatter: 0.0
      play: 0.0
  gripper_left_joint:
    p_gain: 800.0
    position_gain: 4.5042
    velocity_gain: 0.044791
    startup_duty: 0.0
    max_duty: 1.0
    stall_torque: 6.3039
    supply_voltage: 12.8
    viscous: 0.95952
    armature: 0.024807
    coulomb: 0.069114
    motor_friction: 0.17715
    load_friction: 0.22267
    stiction: 0.39986
    stribeck_speed: 0.083994
    zero_offset: 0.0
    torque_noise: 0.05
    baseline:
      friction: 0.0
      scatter: 0.0
      play: 0.0
