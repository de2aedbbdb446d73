format_version: 1
kind: learned-filter
robot: omx
settings:
  filter: {onset_rate: 0.02, gripped_onset_rate: 0.2, change_rate: 0.15, settle_rate: 1.5, end_rate: 2.5,
    gripped_end_rate: 0.05, release_rate: 5.0, steady_drift: 0.3, changing_drift: 5.5, bias_time: 5.0,
    slack: 4.0, tail: 6.0}
  errors: {noise: 1.8, noise_per_torque: 0.015, bias: 0.9, hidden_share: 0.15, scale_share: 0.03}
  trained_on: [00a9323ba876, e782962e9b14, bd99c0805a15, b647d5eeea4a, dd7199938e28, 3750eb2c3d55, 334ef1a4c914,
    eac54b47a587, 21678e93df30, 4e81b7bc0fb7, dda6a6082c59, f3d51dd5ea2b, 6bf6f7b3c2f8, 41d95e5409e9,
    11f5a7272bad, 3d8de5bb0da8, 280a6c9893f4, 20af33db8f2f, 27530b9f6075, b472336225bd, 90e5a87ef84b,
    c00565d1e1c0, 96d4af7551a6, 66dc8fcaed96]
