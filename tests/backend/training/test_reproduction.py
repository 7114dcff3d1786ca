"""The intervals and processes of `reproduce`, and the steps on which the paper's tables are measured."""

from dataclasses import replace

import pytest
from rich.progress import Progress

from benchmarks.paper_data import shows_its_targets, split_sites
from benchmarks.paper_tables import SETTINGS
from dualvcr import load_model
from dualvcr.models.loading import find_checkpoint
from dualvcr.training.paper_tables import TABLES, Line, baseline_of, line_series
from dualvcr.training.reproduction import Reproduction
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.formats.files import write_episodes
from dualvcr_replay.scoring.records import report_of
from dualvcr_replay.scoring.runner import placed, score_steps
from recipe.saved_pages import SITES
from tests.support import command
from tests.support.backbones import as_flags, tiny_paper
from tests.support.duplicate_buttons import duplicate_button_tasks


@pytest.fixture
def records():
    """Twenty tasks on each of six sites. Those of the first three sites all succeed, and the others all fail."""
    (record,) = score_steps(load_model("lexical"), placed(duplicate_button_tasks("pixels", [0]), "mind2web"), 50, {})
    return [
        replace(record, place=(task, 0), website=str(task // 20), element_correct=task < 60, target_rank=task // 60)
        for task in range(120)
    ]


def test_intervals_resample_sites_where_sites_are_held_out(records):
    by_task, by_site = (line_series(TABLES[3].lines[index], records) for index in (0, 3))
    report = report_of(records, {})
    for name, figure in (
        ("element_accuracy", report["macro"]["element_accuracy"]),
        ("recall@1", report["recall"]["1"]),
    ):
        assert by_task[name].mean == by_site[name].mean == figure
        assert by_site[name].estimate().interval[0] < 0.2 < 0.4 < by_task[name].estimate().interval[0]


def test_a_few_sites_are_not_resampled(records):
    assert len(line_series(TABLES[3].lines[3], records[:80])["step_success"].sums) == 80


def test_a_line_is_compared_with_mindact_on_the_same_split_and_k():
    for table in TABLES[3], TABLES[5]:
        for line in table.lines:
            assert baseline_of(line, table.lines)[:2] == ("mindact-rank", "mindact-pred")
            assert baseline_of(line, table.lines)[3:] == line[3:]


def test_a_table_whose_split_is_not_given_is_scored_on_those_that_are():
    assert TABLES[3].lines_on(["test_website"]) == TABLES[3].lines[3:6]
    assert [(line.split, line.figures) for line in TABLES[2].lines_on(["test_website"])] == [("test_website", ())] * 4


def test_several_jobs_print_the_tables_of_one_with_intervals_and_differences(tiny, tmp_path):
    write_episodes(duplicate_button_tasks("pixels", range(3)), file := tmp_path / "tasks.parquet")
    arguments = file, f"--test=test_website={file}", "--table=3", "--device=cpu", *as_flags(tiny_paper(tiny))
    one, several = (
        command.output_of("reproduce", *arguments, f"--out={tmp_path / str(jobs)}", f"--jobs={jobs}") for jobs in (1, 2)
    )
    assert several.count("Training ") == 5
    table = one[one.index("Table 3") :]
    assert table == several[several.index("Table 3") :]
    intervals, differences = table.split("With 95% intervals, which resample the tasks")[1].split("Paired differences")
    assert (intervals.count(" to "), differences.count(" to ")) == (9, 6)


def test_the_small_tables_hold_out_whole_sites_and_have_valid_settings():
    sites = split_sites()
    assert sorted(sites["train"] + sites["test"]) == SITES
    assert find_checkpoint("paper").changed(SETTINGS).settings.ranker.vision == "regions"


def test_a_task_is_left_out_if_its_picture_does_not_show_a_target():
    (task,) = duplicate_button_tasks("pixels", [0])
    (step,) = task.steps
    assert shows_its_targets(task)
    for screenshot in None, replace(step.screenshot, viewport=Box(0, 9000, 800, 600)):
        assert not shows_its_targets(replace(task, steps=[replace(step, screenshot=screenshot)]))


def test_a_predictor_is_given_the_ranking_that_was_scored_without_it(tiny, tmp_path):
    def episodes():
        return duplicate_button_tasks("pixels", range(3))

    said, bar = [], Progress(disable=True)
    reproduction = Reproduction(episodes, {"test_website": episodes}, tiny_paper(tiny), tmp_path, "cpu", 0, said.append)
    line = TABLES[3].lines[4].with_top_k(2)
    with_predictor = reproduction.records(line, bar)
    alone = reproduction.records(TABLES[2].lines_on(["test_website"])[1], bar)
    assert [record.ranking for record in with_predictor] == [record.ranking for record in alone]
    assert all(record.element in (None, *record.ranking[:2]) for record in with_predictor)
    assert sum(text.startswith("Scoring") for text in said) == 2


def test_another_k_drops_the_papers_figures_and_leaves_a_table_of_k_alone():
    assert TABLES[3].lines[0].with_top_k(5) == Line("mindact-rank", "mindact-pred", (), top_k=5)
    for line in TABLES[2].lines[0], TABLES[5].lines[0]:
        assert line.with_top_k(5) == line
    assert TABLES[3].lines[0].with_top_k(50) == TABLES[3].lines[0]


def test_a_k_that_a_table_has_already_is_not_repeated():
    assert TABLES[5].with_top_k(5).lines == [line for line in TABLES[5].lines if line.top_k != 50]
    assert [line.top_k for line in TABLES[5].with_top_k(7).lines] == [1, 5, 10, 7] * 2
