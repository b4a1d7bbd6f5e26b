"""What the skill and judge commands print."""
