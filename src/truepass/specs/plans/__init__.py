"""Markdown plans: reading their criteria, linting them, and drafting a spec from them."""
