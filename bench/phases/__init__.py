"""What the phases measure. phases.ini names each phase's function, and gives its variables their defaults."""
