"""Getting rows out: by a query or by a value, as a page of a reply or as a file."""
