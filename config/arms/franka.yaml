format_version: 1
name: franka
urdf: ../../urdf/franka.urdf
profile: ../profiles/franka.yaml
servo: franka
base_frame: panda_link0
tool_frame: panda_hand_tcp
period: 0.016
joints:
  - {name: panda_joint1, id: 1, home: 0.0}
  - {name: panda_joint2, id: 2, home: -0.4}
  - {name: panda_joint3, id: 3, home: 0.0}
  - {name: panda_joint4, id: 4, home: -2.1}
  - {name: panda_joint5, id: 5, home: 0.0}
  - {name: panda_joint6, id: 6, home: 1.8}
  - {name: panda_joint7, id: 7, home: 0.785}
nad:
  columns:
    - {each: pos, channel: position}
    - {name: gripper_width}
    - {each: vel, channel: velocity}
    - {each: vel_d}
    - {each: tau_d}
    - {each: tau, channel: effort}
    - {each: tau_ext}
    - {each: cmd_pos, channel: goal}
    - {each: motor_pos}
    - {each: motor_vel}
    - {axes: force, channel: force}
    - {axes: torque_ext}
    - {name: lifting}
