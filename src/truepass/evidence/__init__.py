"""What truepass observed, and how far that shows a change to work."""
