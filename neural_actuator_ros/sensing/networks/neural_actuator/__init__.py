"""The NeuralActuator network at run time: its inputs, its ONNX graph and the live runner."""
