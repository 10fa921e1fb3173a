import sys

from wenda.cli import main

sys.exit(main())
