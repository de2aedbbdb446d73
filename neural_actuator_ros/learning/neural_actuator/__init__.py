"""The NeuralActuator network in PyTorch, and its training."""
