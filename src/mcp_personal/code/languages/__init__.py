"""The `Grammar` of each language, a family to a module. `table` lists them all."""
