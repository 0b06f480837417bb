"""Where the programs under test and the test tools are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
TOOLS = ROOT / "build/tools"
PACELINE = Path(os.environ.get("PACELINE_BIN", ROOT / "build/release/paceline")).absolute()
CODEC_ECHO = PACELINE.with_name("paceline-codec-echo")
