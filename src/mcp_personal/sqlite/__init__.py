"""Reading and writing SQLite databases."""
