# The authors' settings for payloads, with their last fine-tuning.
format_version: 1
stages:
  - {updates: 100000, learning_rate: 1.0e-4, frames: {0: 128, 2000: 256, 5000: 320}}
  - updates: 12000
    learning_rate: 5.0e-6
    warmup: 200
    frames: 320
    noise: 0.05
    force_beta: 0.15
    masked: true
