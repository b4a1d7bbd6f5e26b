"""Statistics for the small samples that tests, agents and judges give. SciPy is the reference in the tests."""
