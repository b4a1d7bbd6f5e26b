"""The coding agents, a folder each. Only these folders know an agent's formats."""
