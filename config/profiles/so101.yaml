format_version: 1
robot: so101
identified: false
source: Fitted on 6 recordings of the Neural Actuation Dataset (Dou et al., RSS 2026; MIT)
trained_on:
- 47b8c79f0440
- 9b48702adeec
- eaf432ac78c2
- acebabb3817f
- dba3226fd1c5
- dbc38fa044f0
mass_scale: 1.001
tool_mass: -0.015788
tool_moment:
- -0.0012029
- -0.0012298
- -0.0019156
joints:
  shoulder_pan:
    p_gain: 16.0
    position_gain: 2.6824
    velocity_gain: 0.0015319
    startup_duty: 0.011463
    max_duty: 1.0
    stall_torque: 7.5513
    supply_voltage: 12.4
    viscous: 1.1246
    armature: 0.016073
    coulomb: 0.16148
    motor_friction: 0.15296
    load_friction: 0.31727
    stiction: 0.38426
    stribeck_speed: 0.069462
    zero_offset: -8.1127e-12
    torque_noise: 0.05
    baseline:
      friction: 0.0
      scatter: 0.0
      play: 0.0
  shoulder_lift:
    p_gain: 16.0
    position_gain: 2.6069
    velocity_gain: 0.000984
    startup_duty: 0.011988
    max_duty: 1.0
    stall_torque: 7.1718
    supply_voltage: 12.2
    viscous: 1.1973
    armature: 0.016109
    coulomb: 0.14688
    motor_friction: 0.16404
    load_friction: 0.3309
    stiction: 0.36787
    stribeck_speed: 0.068429
    zero_offset: -0.0046863
    torque_noise: 0.05
    baseline:
      friction: 0.0
      scatter: 0.0
      play: 0.0
  elbow_flex:
    p_gain: 16.0
    position_gain: 2.6065
    velocity_gain: 0.00041926
    startup_duty: 0.011957
    max_duty: 1.0
    stall_torque: 7.14
    supply_voltage: 12.2
    viscous: 1.1645
    armature: 0.01576
    coulomb: 0.18268
    motor_friction: 0.16203
    load_friction: 0.33292
    stiction: 0.34736
    stribeck_speed: 0.070811
    zero_offset: -0.010958
    torque_noise: 0.05
    baseline:
      friction: 0.0
      scatter: 0.0
      play: 0.0
  wrist_flex:
    p_gain: 16.0
    position_gain: 2.6062
    velocity_gain: 0.0063904
    startup_duty: 0.011995
    max_duty: 1.0
    stall_torque: 7.8871
    supply_voltage: 12.2
    viscous: 1.2919
    armature: 0.015845
    coulomb: 0.17066
    motor_friction: 0.13076
    load_friction: 0.2988
    stiction: 0.38349
    stribeck_speed: 0.069538
    zero_offset: -0.0053861
    torque_noise: 0.048403
    baseline:
      friction: 0.0
      scatter: 0.0
      play: 0.0
  wrist_roll:
    p_gain: 16.0
    position_gain: 2.6186
    velocity_gain: 0.0029046
    startup_duty: 0.011892
    max_duty: 1.0
    stall_torque: 7.4292
    supply_voltage: 12.2
    viscous: 1.1302
    armature: 0.016057
    coulomb: 0.18474
    motor_friction: 0.1547
    load_friction: 0.31793
    stiction: 0.39584
    stribeck_speed: 0.069707
    zero_offset: -5.9334e-05
    torque_noise: 0.05
    baseline:
      friction: 0.0
      scatter: 0.0
      play: 0.0
  gripper:
    p_gain: 16.0
    position_gain: 2.6358
    velocity_gain: 0.037925
    startup_duty: 0.011874
    max_duty: 0.5
    stall_torque: 7.3778
    supply_voltage: 12.2
    viscous: 1.1907
    armature: 0.016226
    coulomb: 0.1545
    motor_friction: 0.15477
    load_friction: 0.31732
    stiction: 0.37072
    stribeck_speed: 0.069593
    zero_offset: 0.0
    torque_noise: 0.05
    baseline:
      friction: 0.0
      scatter: 0.0
      play: 0.0
