"""The review page: its data, and the server that keeps what a person writes in it."""
