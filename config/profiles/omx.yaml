format_version: 1
robot: omx
identified: false
source: Fitted on 3 recordings of the Neural Actuation Dataset (Dou et al., RSS 2026; MIT)
trained_on:
- b5ff6de485ca
- b4ddacd93bed
- 66dc8fcaed96
mass_scale: 1.0135
tool_mass: 0.0091611
tool_moment:
- -0.001227
- 1.6419e-05
- -0.00031143
joints:
  joint1:
    p_gain: 800.0
    position_gain: 4.4831
    velocity_gain: 0.031078
    startup_duty: 0.0
    max_duty: 1.0
    stall_torque: 6.8979
    supply_voltage: 12.9
    viscous: 0.92083
    armature: 0.028627
    coulomb: 0.032216
    motor_friction: 0.20603
    load_friction: 0.19728
    stiction: 0.56615
    stribeck_speed: 0.065468
    zero_offset: -0.027727
    torque_noise: 0.066297
    baseline:
      friction: 0.0
      scatter: 0.069963
      play: 0.0
  joint2:
    p_gain: 800.0
    position_gain: 4.6582
    velocity_gain: 0.028367
    startup_duty: 0.0
    max_duty: 1.0
    stall_torque: 6.7884
    supply_voltage: 12.9
    viscous: 1.0544
    armature: 0.028829
    coulomb: 0.041445
    motor_friction: 0.19709
    load_friction: 0.18243
    stiction: 0.52575
    stribeck_speed: 0.06556
    zero_offset: 0.036026
    torque_noise: 0.056028
    baseline:
      friction: 0.0
      scatter: 0.056739
      play: 0.0
  joint3:
    p_gain: 800.0
    position_gain: 4.6168
    velocity_gain: 0.030223
    startup_duty: 0.00095124
    max_duty: 1.0
    stall_torque: 6.6662
    supply_voltage: 12.8
    viscous: 1.0724
    armature: 0.029114
    coulomb: 0.041815
    motor_friction: 0.20237
    load_friction: 0.18576
    stiction: 0.57375
    stribeck_speed: 0.065679
    zero_offset: 0.01602
    torque_noise: 0.05
    baseline:
      friction: 0.0
      scatter: 0.057178
      play: 0.0
  joint4:
    p_gain: 800.0
    position_gain: 4.6627
    velocity_gain: 0.026673
    startup_duty: 0.0
    max_duty: 1.0
    stall_torque: 6.8462
    supply_voltage: 12.8
    viscous: 0.99027
    armature: 0.02882
    coulomb: 0.039212
    motor_friction: 0.20043
    load_friction: 0.1982
    stiction: 0.61476
    stribeck_speed: 0.065656
    zero_offset: 0.0078141
    torque_noise: 0.05
    baseline:
      friction: 0.0
      scatter: 0.048929
      play: 0.0
  gripper_left_joint:
    p_gain: 800.0
    position_gain: 4.5042
    velocity_gain: 0.044791
    startup_duty: 0.0
    max_duty: 1.0
    stall_torque: 6.6505
    supply_voltage: 12.8
    viscous: 0.95474
    armature: 0.028949
    coulomb: 0.065294
    motor_friction: 0.22576
    load_friction: 0.1893
    stiction: 0.99474
    stribeck_speed: 0.06641
    zero_offset: 0.0
    torque_noise: 0.05
    baseline:
      friction: 0.0
      scatter: 0.0
      play: 0.0
