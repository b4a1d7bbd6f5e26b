"""A model as a judge, inside procedures that catch its mistakes. Its failure is never a pass, a fail or a zero."""
