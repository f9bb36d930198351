import sys

from nbsql.cli import run

sys.exit(run())
