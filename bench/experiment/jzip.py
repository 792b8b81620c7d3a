"""JATOS imports a study as a `.jzip`, which holds the study's folder and a file of its properties."""

import io
import json
import re
import zipfile
from collections.abc import Mapping
from uuid import uuid4

FILE = "jatos.jzip"
_LINKS = ["Jatos", "GeneralMultiple", "PersonalMultiple", "PersonalSingle"]
"""JATOS's own first batch does not allow the General Multiple link that Prolific needs."""


def jzip(task: str, files: Mapping[str, str | bytes]) -> bytes:
    """Return the archive of a study with these files. Each has new ids, so importing it never replaces a study."""
    study = str(uuid4())
    folder = f"mathsense-{study[:8]}"
    component = {"uuid": str(uuid4()), "title": "Test", "htmlFilePath": "index.html", "reloadable": True}
    batch = {"uuid": str(uuid4()), "title": "Default", "allowedWorkerTypes": _LINKS}
    properties = {
        "uuid": study,
        # JATOS refuses a title that may be HTML.
        "title": re.sub(r"[^\w-]+", " ", task),
        "dirName": folder,
        "componentList": [component],
        "batchList": [batch],
    }
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(f"{folder}.jas", json.dumps({"version": "3", "data": properties}))
        for name, file in files.items():
            archive.writestr(f"{folder}/{name}", file)
    return content.getvalue()
