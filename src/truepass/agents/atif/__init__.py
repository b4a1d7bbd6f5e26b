"""The Agent Trajectory Interchange Format, which many other agents export. `transcript` reads it."""
