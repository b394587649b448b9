"""What the methods paragraph discloses of a tag study."""

import re

from support import run_jobs, small_taggings


def test_describe_protocol_time_overlap_and_post_core(tmp_path):
    small_taggings().to_csv(tmp_path / "tags.csv", index=False)
    section = {
        "datasets": {"d": {"path": "tags.csv", "core": 2}},
        "models": ["popular_mix"],
        "protocols": ["latest_post", "by_date"],
    }
    run_jobs(tmp_path, {"results": "out", "tune": False, "tagging": section})
    methods = (tmp_path / "out/tables/methods_tagging.txt").read_text()
    assert len(re.findall(r"training rows \([\d.]+%\) are later", methods)) == 1
    assert methods.count("post-core 2") == 2
