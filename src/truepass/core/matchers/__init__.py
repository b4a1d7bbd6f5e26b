"""A matcher applied to an observation, giving expected, actual and an outcome. Scenes and skill assertions share it."""
