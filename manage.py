#!/usr/bin/env python
import sys

from hindsight_web.cli import manage

if __name__ == "__main__":
    manage(sys.argv)
