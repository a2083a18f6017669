"""One `Language` for each language that is resolved: tables of its syntax, and its modules."""
