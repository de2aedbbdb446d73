"""`neural-actuator train`, which only names the methods."""

SUBCOMMANDS = {
    "neural-actuator": "the NeuralActuator network, through differentiable simulation",
}
"""Each is the function `main` of the module `train_<its name>`."""
