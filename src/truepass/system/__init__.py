"""The operating system: processes and their confinement, parallel jobs, and reading and writing files."""
