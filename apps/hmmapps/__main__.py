import sys

from hmmapps.cli import main

sys.exit(main())
