import sys

from regprism.cli import main

sys.exit(main())
