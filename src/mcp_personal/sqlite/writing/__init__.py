"""Changing a database. `scripts.run_script` runs a caller's statements as one transaction."""
