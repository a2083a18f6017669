"""Tables on a page: finding their `areas`, and then their `columns` and `rows`."""
