"""From graded runs to a verdict, with the figures and findings behind it. The entry point is `verdict.analyse`."""
