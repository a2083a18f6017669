"""Declares a tool once, and runs it from Python, MCP and the command line alike.

A `Server` holds `Tool`s. `mcp_adapter` or `cli` makes a `Call`, and passes it to `Tool.run` with
the caller's arguments. That checks them against the schema, runs the function under its deadline,
and returns an `Outcome`. Meanwhile the function reaches its `Call` through `CALL`, to warn, to page
within the budget, and to learn that it must stop.
"""
