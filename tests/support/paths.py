from pathlib import Path

TESTS = Path(__file__).parent.parent
ROOT = TESTS.parent
EXAMPLES, SAMPLES, SPECIMENS = ROOT / "examples", TESTS / "samples", TESTS / "specimens"
