"""Finding where a name is defined, while parsing few files.

One run of rg gives the lines that hold the name. `Mentions` sorts their files into `Candidate`s by
the look of those lines. `definitions` parses the likeliest first, and gives `Definition`s until
the page is full. `lookup` makes the reply, with `bodies`, `inheritance` and `near_names`.
"""
