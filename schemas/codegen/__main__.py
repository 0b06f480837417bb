"""Usage: python -m codegen OUTPUT_FOLDER SCHEMA...

Writes one header for each schema, and codec.cpp for all of them.
"""

import sys
from pathlib import Path

from .declare import header
from .define import source
from .parse import SchemaError, parse_schema


def write_if_changed(path: Path, text: str) -> None:
    # An untouched file keeps its date, so what includes it is not compiled again.
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main(folder: Path, paths: list[Path]) -> None:
    try:
        schemas = [parse_schema(path) for path in paths]
    except SchemaError as error:
        sys.exit(str(error))
    folder.mkdir(parents=True, exist_ok=True)
    for schema in schemas:
        write_if_changed(folder / f"{schema.name}.h", header(schema))
    write_if_changed(folder / "codec.cpp", source(folder.name, schemas))


main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
