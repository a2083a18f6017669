"""Turning a user's file into text, in whatever encoding it was saved."""


def encoding_of(data: bytes) -> str | None:
    """The encoding that `data` is most likely in, or None if it is not text."""
    import chardet

    return chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]


def decoded_text(data: bytes) -> str:
    """The text in `data`, with its line ends as they are."""
    return data.decode(encoding_of(data) or "utf-8", "replace")
