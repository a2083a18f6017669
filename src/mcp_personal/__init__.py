"""The source of four MCP servers. `make scripts` lays these modules end to end into each script.

`servers` declares the tools. `search`, `code`, `documents`, `document_search`, `library` and
`sqlite` do their work. `system` reaches programs and files, and `core` runs a call.
"""
