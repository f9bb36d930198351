import sys

from nbsql.cli import main

sys.exit(main())
