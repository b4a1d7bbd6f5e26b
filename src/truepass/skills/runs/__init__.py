"""Running an agent many times: where, within which budget, and in a workspace that can be resumed."""
