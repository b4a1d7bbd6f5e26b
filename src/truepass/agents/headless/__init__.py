"""Running an agent on a task in a fresh folder, with the user's login and nothing else of theirs."""
