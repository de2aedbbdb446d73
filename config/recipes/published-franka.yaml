# The authors' settings, without their closing fine-tuning.
format_version: 1
stages:
  - updates: 100000
    learning_rate: 4.0e-5
    warmup: 2000
    decay: 6000
    velocity_weight: 5
    force_weight: 1
    contact_weight: 1
    force_beta: 0.15
    vertical_only: true
    loss_cap: 500
