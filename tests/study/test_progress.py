import io
from types import SimpleNamespace

import pytest

from crossfold.study import progress


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_names_long_running_jobs(monkeypatch, is_terminal):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(progress, "time", clock)
    now, stream = 0, io.StringIO()
    stream.isatty = lambda: is_terminal
    display = progress.Progress(stream)
    display.handle_event({"event": "run_info", "stats": {"fit": 6, "all": 1, "total": 7}})
    job = {"jobid": 1, "rule_name": "fit", "wildcards": {"name": "tagging/d/slow"}}
    display.handle_event({"event": "job_info"} | job)
    for now in range(300):
        display.refresh()
        assert ("tagging/d/slow" in stream.getvalue()) == (now >= 60)
    display.close()
    assert "0 of 6 jobs; running: fit tagging/d/slow (4 min)" in stream.getvalue()
    assert is_terminal or len(stream.getvalue().splitlines()) == 4
