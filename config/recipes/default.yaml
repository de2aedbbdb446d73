format_version: 1
optimizer: soap
beta2: 0.99
weight_decay: 0.01
averaging: 0.99
validate_every: 250
every_stage:
  noise: 0.05
  drift: true
  jitter: true
  pose_weight: 100
  pose_beta: 0.01
  velocity_weight: 2
  force_weight: 3
  contact_weight: 1
  force_beta: 0.3
  gate_weight: 0.5
  condition_weight: 1
stages:
  - {updates: 2000, learning_rate: 0.004, warmup: 50, final_rate: 0.2, recorded: 0, random: 1,
     tokens: 2, windows: 320, rollouts: 48, frames: 3}
  - {updates: 900, learning_rate: 0.002, warmup: 20, final_rate: 0.2, recorded: 0.1, varied: 0.6, random: 0.3,
     tokens: 2, windows: 320, rollouts: 32, frames: 6}
  - {updates: 150, learning_rate: 0.0005, warmup: 10, final_rate: 0.05, recorded: 0.1, varied: 0.6, random: 0.3,
     windows: 128, rollouts: 12, frames: 16}
