# The authors' settings, meant for a GPU and `--size paper`.
format_version: 1
stages:
  - updates: 100000
    learning_rate: 5.0e-5
    warmup: 2000
    decay: 20000
    frames: {0: 128, 6000: 256, 12000: 320}
    noise: 0.05
    velocity_weight: 5
    masked: true
