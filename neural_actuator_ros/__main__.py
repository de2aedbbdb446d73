"""`python -m neural_actuator_ros` is `neural-actuator`."""

import sys

from neural_actuator_ros.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
