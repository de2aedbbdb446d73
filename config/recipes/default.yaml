# Minutes on a CPU, from a handful of recordings. docs/recipes.md describes the settings.
format_version: 1
beta2: 0.99
weight_decay: 0.01
averaging: 0.99
validate_every: 250
every_stage:
  recorded: 0.05
  varied: 0.5
  random: 0.45
  simulated_arms: 512
  harder: 0.5
  jitter: true
  noise: 0.15
  drift: true
  pose_beta: 0.005
  gripper_weight: 3
  velocity_weight: 5
  force_weight: 3
  force_beta: 0.3
  contact_weight: 1
  gate_weight: 0.5
  condition_weight: 10
stages:
  # Pretraining.
  - updates: 2000
    learning_rate: 0.008
    warmup: 50
    decay: 3125
    final_rate: 0.15
    recorded: 0
    varied: 0
    random: 1
    simulated_arms: 1024
    tokens: 2
    windows: 256
    rollouts: 80
    frames: {0: 3, 1200: 5}
  # The recordings and their variations.
  - updates: 400
    learning_rate: 0.003
    warmup: 20
    final_rate: 0.2
    tokens: 2
    windows: 256
    rollouts: 80
    frames: 6
  # Whole windows, and rollouts long enough to fill them with simulated frames.
  - updates: 62
    learning_rate: 0.0006
    warmup: 10
    final_rate: 0.05
    windows: 96
    rollouts: 28
    frames: 12
