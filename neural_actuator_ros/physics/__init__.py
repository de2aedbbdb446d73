"""The compiled laws of the servos and the links, and one step of an arm."""
