# Untried in MoveIt.
planning_pipelines: [ompl]
default_planning_pipeline: ompl
moveit_controller_manager: moveit_simple_controller_manager/MoveItSimpleControllerManager
# The hardware node suspends and restarts the controllers itself.
moveit_manage_controllers: false
trajectory_execution:
  # Wide [rad], because these servos sag under load.
  allowed_start_tolerance: 0.05
  allowed_goal_duration_margin: 1.5
# For RViz's MotionPlanning display.
publish_robot_description_semantic: true
publish_planning_scene: true
publish_geometry_updates: true
publish_state_updates: true
publish_transforms_updates: true
