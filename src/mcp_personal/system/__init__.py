"""The machine: paths and their guards, programs, child processes and change notices.

`paths.resolve_path` judges every path that a caller gives. `programs` finds fd, fzf and the like,
`installer` fetches them, and `processes` runs them so that none outlives its call or the server,
on Windows through `windows_jobs`.
`workers.WORKERS` runs parsers in processes of their own, so that a bad file cannot end a server.
`common_options.new_server` makes a server that has the flags and the `setup` command for all this.
"""
