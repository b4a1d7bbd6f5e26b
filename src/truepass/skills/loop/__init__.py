"""From a result to the next iteration: feedback, a proposed edit, and new cases."""
