"""`verify -- COMMAND`: a command line as a check. `flow.verify_command` runs it on both sides."""
