#!/usr/bin/env python
from hindsight_web.cli import main

if __name__ == "__main__":
    main()
