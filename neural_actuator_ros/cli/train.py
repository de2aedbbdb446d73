"""`neural-actuator train`, which only names the methods."""

SUBCOMMANDS = {
    "neural-actuator": "the NeuralActuator network, through differentiable simulation",
    "next": "NEXT: joint torques and contact, from contact-free motion alone",
    "gean": "GeAN: an actuator model for simulation, from positions and goals alone",
}
"""Each is the function `main` of the module `train_<its name>`."""
