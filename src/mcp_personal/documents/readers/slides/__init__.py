"""Reads PowerPoint files: `read_pptx`, and `read_ppt` for those of PowerPoint 97."""
