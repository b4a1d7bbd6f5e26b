"""The functions behind the public API, one module a question. The CLI calls these and nothing below them."""
