"""The results of the tools that describe a database, its tables and their columns."""
