"""NEXT at run time: external torque as what a learned free-motion effort leaves over."""
