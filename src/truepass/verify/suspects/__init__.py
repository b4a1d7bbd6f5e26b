"""Ways of getting a check to pass without a fix. `api.find_suspects` is the entry point."""
