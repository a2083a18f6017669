"""The embedding model: finding or fetching its files, and turning text into a vector."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import file_digest
from pathlib import Path
from typing import Any

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.library.config import DEFAULT_MODEL

# Other programs share the hub's cache, and move its `main` to revisions that are not downloaded.
PINNED_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
MAX_MODEL_TOKENS = 256
ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class Model:
    """A sentence encoder in ONNX. Many threads may use it at once, each on one core."""

    def __init__(self, tokenizer: Path, network: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        self.tokenizer = Tokenizer.from_file(tokenizer).compile()
        self.truncation = Truncation(MAX_MODEL_TOKENS)
        with network.open("rb") as file:
            self.id = file_digest(file, "sha256").hexdigest()[:16]
        self.dimensions = len(self.embed("text"))

    def embed(self, text: str) -> Any:
        """The mean of a text's token vectors, at length 1."""
        import numpy

        ids = numpy.array(
            [self.tokenizer.encode(text, padding=None, truncation=self.truncation).ids], "int64"
        )
        inputs = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
        }
        wanted = {given.name: inputs[given.name] for given in self.session.get_inputs()}
        output = self.session.run(None, wanted)[0]
        vector = output.reshape(-1, output.shape[-1]).mean(axis=0)
        return vector / numpy.linalg.norm(vector)


def model_files(find: Callable[[str], Path]) -> tuple[Path, Path]:
    tokenizer = find("tokenizer.json")
    for name in ONNX_FILES:
        with suppress(FileNotFoundError):
            return tokenizer, find(name)
    raise FileNotFoundError(f"it has none of {', '.join(ONNX_FILES)}")


def hub_files(name: str, download: bool) -> tuple[Path, Path]:
    """A model's files in the hub's usual cache, which other programs share."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    revision = PINNED_REVISIONS.get(name)

    def find(file: str) -> Path:
        try:
            return Path(
                hf_hub_download(name, file, revision=revision, local_files_only=not download)
            )
        except RemoteEntryNotFoundError:
            raise FileNotFoundError(f"it has no {file}") from None

    return model_files(find)


def fetch_model(source: str | Path) -> None:
    """Download a model of the hub, unless it is here already."""
    if isinstance(source, str):
        try:
            hub_files(source, download=False)
        except FileNotFoundError:
            try:
                hub_files(source, download=True)
            except Exception as error:  # The hub's client raises its own and its HTTP library's.
                raise ToolError(
                    f"Cannot download the model {source}: {brief(str(error), 150)}. Check the "
                    "name and the network, or give --model a folder."
                ) from None


@cache
def load_model(source: str | Path) -> Model:
    """A model that is on this machine. This never touches the network."""
    try:
        if isinstance(source, Path):
            return Model(*model_files(lambda file: (source / file).resolve(strict=True)))
        return Model(*hub_files(source, download=False))
    except Exception as error:  # Tokenizers and ONNX have no common class of errors.
        if isinstance(source, str) and isinstance(error, FileNotFoundError):
            advice = "index_documents fetches it, given a network."
            raise ToolError(f"The model {source} is not downloaded yet. {advice}") from None
        raise ToolError(
            f"Cannot load the model {source}: {brief(str(error), 150)}. "
            "It needs tokenizer.json and a sentence encoder in model.onnx."
        ) from None
