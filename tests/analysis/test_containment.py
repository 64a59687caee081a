import asyncio
import sys
from pathlib import Path

import duckdb
import pytest

from tests.analysis.asking import add_numbers, refused, rows


@pytest.fixture
def children(monkeypatch):
    """Each child that is started, with the environment that it was given."""
    started, start = [], asyncio.create_subprocess_exec

    async def recording(*command, **options):
        started.append((await start(*command, **options), options["env"]))
        return started[-1][0]

    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    monkeypatch.setattr(asyncio, "create_subprocess_exec", recording)
    return started


def test_only_one_select_over_the_inquiry_runs(erp, analyst, tmp_path):
    add_numbers(erp, 3)
    (file := tmp_path / "private.csv").write_text("word\nhidden\n")
    for sql in [
        "SELECT * FROM inquiry; SELECT * FROM inquiry",
        "DELETE FROM inquiry",
        "WITH gone AS (DELETE FROM inquiry RETURNING *) SELECT * FROM gone",
        "SET enable_external_access = true",
        "SUMMARIZE inquiry",
        f"COPY inquiry TO '{tmp_path}/copy.csv'",
        f"SELECT * FROM inquiry, read_text('{file}')",
        f"SELECT * FROM inquiry, '{file}'",
        "SELECT * FROM inquiry, query('SELECT 1')",
        "SELECT * FROM inquiry, information_schema.tables",
        "SELECT getenv('HOME') FROM inquiry",
    ]:
        refusal = refused(analyst, "Numbers", sql)
        assert refusal["error"] == "invalid_sql", sql
        assert "hidden" not in str(refusal)
    assert list(tmp_path.iterdir()) == [file]


def test_the_database_refuses_files_and_settings_even_without_those_checks(database, tmp_path):
    (file := tmp_path / "private.csv").write_text("word\nhidden\n")
    for sql in [f"FROM read_csv('{file}')", f"LOAD '{file}'", "SET memory_limit = '9GB'"]:
        with pytest.raises((duckdb.PermissionException, duckdb.InvalidInputException)):
            database.execute(sql)


def test_endless_sql_is_killed_at_the_deadline_and_the_next_call_works(erp, ana, children):
    add_numbers(erp, 3)
    assert rows(ana, "Numbers", "SELECT count(*) FROM inquiry") == [[3]]
    ana.container.seconds = 3
    refusal = refused(ana, "Numbers", "SELECT max(sleep_ms(60000 * ID)) FROM inquiry")

    assert refusal["error"] == "sql_timeout"
    assert [(child.returncode, environment) for child, environment in children] == [(-9, {})] * 2


@pytest.mark.skipif(not Path("/proc").exists(), reason="only Linux enforces this limit")
def test_sql_that_wants_too_much_memory_is_refused(erp, ana):
    add_numbers(erp, 3)
    refusal = refused(ana, "Numbers", "SELECT length(repeat('x', 3000000000 + ID)) FROM inquiry")
    assert refusal["error"] == "sql_failed"
    assert "memory" in refusal["problem"]


def test_a_child_that_dies_gives_a_refusal(erp, ana, monkeypatch):
    add_numbers(erp, 3)
    monkeypatch.setattr(sys, "executable", "false")
    assert refused(ana, "Numbers", "SELECT count(*) FROM inquiry")["error"] == "sql_failed"
