"""Driving Chromium: starting it, loading a page, acting on it and capturing it."""
