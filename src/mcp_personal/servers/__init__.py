"""Tool declarations, and nothing else. Each script is generated from one server here."""
