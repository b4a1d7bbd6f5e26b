"""What every other folder may use: verdicts, errors, messages, matchers, statistics, masking and decoding of text."""
