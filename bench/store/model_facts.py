"""`models.toml` in a folder of results says what a reader should know about each model, and no run can find out."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from bench.api.errors import UsageError
from bench.api.files import read_toml

FILE = "models.toml"


class ModelFacts(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1)
    training: str = Field(min_length=1)
    """This says in a few words on what the model was trained, and how."""
    architecture: str = ""
    """This is the kind of network, such as `convolutional` or `transformer`."""
    objective: str = ""
    """This is what it was trained to do, such as `supervised`, `self-supervised` or `language-supervised`."""
    dataset: str = ""
    """It was trained on this set of pictures."""


def read(folders: Iterable[Path]) -> dict[str, ModelFacts]:
    """Return the facts by the model's or the series' name. A later folder's entry counts."""
    facts: dict[str, ModelFacts] = {}
    for path in (folder / FILE for folder in folders if (folder / FILE).is_file()):
        try:
            facts |= TypeAdapter(dict[str, ModelFacts]).validate_python(read_toml(path))
        except ValidationError as error:
            fault = error.errors()[0]
            raise UsageError(
                f"{path}: {' > '.join(map(str, fault['loc']))}: {fault['msg']}. "
                'Each model is a heading in quotes, such as ["resnet50.tv_in1k"], with a name and a training, '
                "and it may have an architecture, an objective and a dataset."
            ) from error
    return facts
