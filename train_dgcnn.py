"""Train the DGCNN reader. With no arguments, it trains on the bundled sample."""

import sys

from wenda.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", "dgcnn", *sys.argv[1:]]))
