"""Splitting a change into its checks and its product, so that the new checks can be laid over the old product.

`trees.lay_over` is the entry point. `scripts` finds the files that a command runs, and `scene_scripts` those that judge
in a scene. `readers` finds the files that only checks read, with `mentions` and `subjects`. `manifests`, `builds`,
`rust` and `inline` deal with files that hold both checks and product.
"""
