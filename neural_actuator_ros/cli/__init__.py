"""The `neural-actuator` command line, one module a command."""
