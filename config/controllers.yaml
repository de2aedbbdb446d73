# For ros2_control:=true. The launch file adds the arm type's joints and the gripper controller's
# type, which differs between distributions.
/**/controller_manager:
  ros__parameters:
    update_rate: 100
    # On by default from Kilted. A folded arm rests past its URDF limits, where this check would
    # end the controllers. The hardware node limits every goal itself.
    enforce_command_limits: false
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    arm_controller:
      type: joint_trajectory_controller/JointTrajectoryController

/**/arm_controller:
  ros__parameters:
    command_interfaces: [position]
    state_interfaces: [position, velocity]
    allow_partial_joints_goal: true
    # Otherwise each goal would begin at the sagged position, and dip the joints that it omits.
    interpolate_from_desired_state: true
    constraints:
      # These servos report speed in steps of 0.077 rad/s.
      stopped_velocity_tolerance: 0.1
      goal_time: 1.0
      # For every joint [rad]; wide, because these servos sag under load. Without them a goal would
      # succeed on an arm that is stopped or blocked.
      each_joint: {trajectory: 0.4, goal: 0.15}

/**/gripper_controller:
  ros__parameters:
    # A jaw that stops on an object has done its job.
    allow_stalling: true
    # Of the servo's shaft [rad]. The launch file turns it into metres for a sliding finger.
    goal_tolerance: 0.02
