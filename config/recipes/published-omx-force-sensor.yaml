# The authors' settings for pushes labelled by a force sensor.
format_version: 1
beta2: 0.95
stages:
  - updates: 100000
    learning_rate: 1.0e-4
    decay: 30000
    rollouts: 32
    frames: {0: 128, 2000: 256, 5000: 320}
    contact_weight: 3
    force_beta: 0.15
