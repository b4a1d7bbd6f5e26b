"""Codex: its transcripts, hooks, settings and headless runs. See `agents` for each module's job."""
