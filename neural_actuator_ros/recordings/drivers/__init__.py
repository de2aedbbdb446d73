"""Other ROS drivers: their topics, joint names and units, for bags and live graphs alike."""
