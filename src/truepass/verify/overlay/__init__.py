"""Splitting a change into its checks and its product, so that the new checks can be laid over the old product."""
