"""Finding files and lines with fd, rg and fzf."""
