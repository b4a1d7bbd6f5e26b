"""Getting started: installing the gate, checking it, and the demo."""
