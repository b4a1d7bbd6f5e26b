"""Preparing the marks by which Node's processes report the watched lines that they run.

A mark is a call that is put before a statement, in memory, in the code that Node is about to compile. `request`
prepares a run, and `inject/node` then asks `marking` for each script that came out of a compiler.

V8's own means do not serve. Its coverage slows all code, is lost at a signal, and has one set of counters for us and
the user. A breakpoint keeps its function from being optimised, which can make a test time out.
"""
