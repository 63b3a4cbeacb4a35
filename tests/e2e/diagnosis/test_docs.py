import re

from harness import lab


def test_the_page_of_causes_has_each_cause_once():
    page = (lab.CHECKOUT / "docs/causes.md").read_text().split("\n## ", 1)[1]
    causes = [path.stem for path in (lab.CHECKOUT / "templates/causes").glob("*.mustache")]
    assert sorted(re.findall(r"^\| `([a-z-]+)` \|", page, re.M)) == sorted(causes)
