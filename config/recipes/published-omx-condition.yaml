# The authors' settings for motor condition. The force and gate are left untrained.
format_version: 1
stages:
  - {updates: 100000, learning_rate: 1.0e-4, force_weight: 0, gate_weight: 0, condition_weight: 100}
