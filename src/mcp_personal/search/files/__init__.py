"""Files as search results: their details and traits, a folder's tree, and help with a name."""
