"""A simulated arm behind a pseudo-terminal, byte for byte like a servo bus."""
