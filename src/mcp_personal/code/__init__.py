"""Reading source files, and finding their symbols."""
