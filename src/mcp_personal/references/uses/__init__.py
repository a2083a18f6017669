"""Finding the `Use`s of a target: `UseFinder` for one, and `ReferenceWalk` down to a depth."""
