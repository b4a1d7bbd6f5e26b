"""Mockups that are pictures, which tell neither their words nor their elements."""
