import json
import re
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
MACHINE_PATH = re.compile(
    r"site-packages|(?<![\w<])/(?:home|Users|root|tmp|\w+/\w+/\w+)/|[A-Z]:\\\\"
)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_keeps_small_clean_outputs_of_one_whole_run(path):
    code = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    assert path.stat().st_size < 150_000
    for output in (output for cell in code for output in cell["outputs"]):
        assert output["output_type"] != "error"
        output.get("data", {}).pop("image/png", None)
        assert not MACHINE_PATH.search(json.dumps(output))
