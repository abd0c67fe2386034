"""Python examples run, settings load and links lead somewhere."""

import re
import subprocess
import sys

import pytest

from headrace import pipelines, settings
from headrace.inputs.decoding import Decoder
from headrace.inputs.options import STREAMS
from tests.pages import PAGES, ROOT, examples


def having(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if examples(page, language)])


@having("python")
def test_python_runs(page, tmp_path):
    (script := tmp_path / "example.py").write_text("\n".join(examples(page, "python")))
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True)


@having("toml")
def test_settings_load(page, tmp_path):
    for text in examples(page, "toml"):
        (file := tmp_path / "headrace.toml").write_text(text)
        config = settings.load(path=file)
        for stream in STREAMS:
            Decoder(stream, config.input(stream))
        for name in pipelines.BUILT_IN:
            for region in (None, *config.regions()):
                config.pipeline(pipelines.load(name), region)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", (ROOT / page).read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


def test_every_setting_is_documented():
    kinds = {f"pipelines/{name}": pipelines.load(name).settings for name in pipelines.BUILT_IN}
    for page, kind in (kinds | {"settings": settings.Deployment, "inputs": settings.InputOptions}).items():
        text = (ROOT / f"docs/{page}.md").read_text()
        assert [name for name in kind.__struct_fields__ if f"`{name}`" not in text] == []
