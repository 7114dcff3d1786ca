from dualvcr.browser.chromium import find_chromium
from dualvcr.browser.script.program import program
from dualvcr_replay.workflow.compiling import compile_workflow
from tests.support.reruns import demonstrate, run_program


def test_a_script_uses_the_cookies_of_its_profile(site, tab, playwright, tmp_path):
    page = """<a href=/profile-first onclick="
        this.href = document.cookie.includes('known') ? '/profile-again' : this.href;
        document.cookie = 'known=1; max-age=600'">Enter</a>"""
    episode = demonstrate(tab, site.add("profile-start", page), "Enter", ("CLICK", "Enter", ""))
    episode.steps.pop()  # With no ending to check, either page will do.
    source = program(compile_workflow(episode))
    for _ in range(2):
        assert "profile-again" not in site.requested
        ended = run_program(source, tmp_path, find_chromium(playwright), f"--profile={tmp_path / 'profile'}")
        assert ended.returncode == 0, ended.stderr
    assert "profile-again" in site.requested
