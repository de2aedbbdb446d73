# ros2 run diagnostic_aggregator aggregator_node --ros-args --params-file diagnostic_aggregator.yaml
# Statuses are named "node: component", after any namespace.
/**:
  ros__parameters:
    path: Arm
    driver:
      type: diagnostic_aggregator/GenericAnalyzer
      path: Driver
      regex: ['.*hardware: (bus|commands|leader)']
    servos:
      type: diagnostic_aggregator/GenericAnalyzer
      path: Servos
      regex: ['.*hardware: (?!(bus|commands|leader)$).*']
    force:
      type: diagnostic_aggregator/GenericAnalyzer
      path: Force
      regex: ['.*estimator: (force|profile)']
    motors:
      type: diagnostic_aggregator/GenericAnalyzer
      path: Motor health
      regex: ['.*estimator: (?!(force|profile)$).*']
