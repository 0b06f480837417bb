"""Usage: python3 -m manuals PROGRAM man|bash|zsh OUTPUT"""

import gzip
import sys
from pathlib import Path

from .completion import bash_completion, zsh_completion
from .man_page import man_page
from .tree import output_of, read_command

match sys.argv[1:]:
    case [program, "man", output]:
        page = man_page(read_command(program), output_of(program, "--version").strip())
        Path(output).write_bytes(gzip.compress(page.encode(), mtime=0))
    case [program, "bash", output]:
        Path(output).write_text(bash_completion(read_command(program)))
    case [program, "zsh", output]:
        Path(output).write_text(zsh_completion(read_command(program)))
    case _:
        sys.exit(__doc__)
