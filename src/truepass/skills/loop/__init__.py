"""From a result to the next iteration: feedback, a proposed edit, and new cases.

The entry points are `diagnose_iteration`, `improve_skill` and `add_case`, in `api`.
"""
