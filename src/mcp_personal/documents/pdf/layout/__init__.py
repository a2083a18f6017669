"""A page's layout: `phrases` are gathered into `paragraphs`, and written as `markdown`."""
