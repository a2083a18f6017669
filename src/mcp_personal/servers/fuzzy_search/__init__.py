"""The largest server, in a module for each group of tools. `main` gathers them."""
