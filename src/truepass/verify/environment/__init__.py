"""What a check needs around the code: packages and builds. `api` has the two entry points."""
