"""The real tools. `make test-integrations` installs them and asks for the tests that need them."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

if not os.environ.get("NBSQL_INTEGRATIONS"):
    collect_ignore = [
        "test_dbt.py",
        "test_dialects.py",
        "test_jupysql.py",
        "test_pages.py",
        "test_plot.py",
        "test_spark.py",
        "test_spark_tuning.py",
    ]


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parents[2]


@pytest.fixture
def quiet_tools(monkeypatch, tmp_path):
    """This environment's commands, with no usage statistics and none of the user's settings."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    monkeypatch.setenv("PLOOMBER_STATS_ENABLED", "false")
    monkeypatch.setenv("PLOOMBER_VERSION_CHECK_DISABLED", "true")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))


@pytest.fixture
def run_cells(quiet_tools, tmp_path, repository):
    """Execute a notebook, or a list of cells, beside copies of the lectures' rows."""
    import nbclient
    import nbformat

    def run(notebook):
        if isinstance(notebook, list):
            notebook = nbformat.v4.new_notebook(
                cells=list(map(nbformat.v4.new_code_cell, notebook))
            )
        shutil.copytree(repository / "workbooks" / "data", tmp_path, dirs_exist_ok=True)
        return nbclient.execute(notebook, cwd=tmp_path, timeout=300, startup_timeout=300).cells

    return run


@pytest.fixture(scope="session")
def postgres_server():
    """The environment variables that reach a new server on loopback."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = str(spare.getsockname()[1])
    password = secrets.token_hex()
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True)

        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        login = ["--username=nbsql", "--auth=scram-sha-256", "--pwfile=password"]
        # Under the C locale PostgreSQL knows no letter but A to Z, which is the hardest case.
        run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        listen = f"-h 127.0.0.1 -p {port} -k '' -F"
        run("pg_ctl", "start", "--wait", "--log=log", f"--options={listen}")
        yield {
            "PGHOST": "127.0.0.1",
            "PGPORT": port,
            "PGUSER": "nbsql",
            "PGPASSWORD": password,
            "PGDATABASE": "postgres",
        }
        run("pg_ctl", "stop", "--wait", "--mode=immediate")


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    """A connection to that server, which `psql` then reaches too."""
    import psycopg

    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    for name, value in postgres_server.items():
        monkeypatch.setenv(name, value)
    with psycopg.connect(autocommit=True) as connection:
        yield connection


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": "local[2]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "2g",
        # Short jobs never earn back the optimising compiler's time.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = SparkSession.builder.config(map=settings).getOrCreate()
    with session:
        session.sparkContext.setLogLevel("OFF")
        yield session
