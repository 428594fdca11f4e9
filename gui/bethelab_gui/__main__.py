"""`python -m bethelab_gui`, which is the `bethelab` command."""

from bethelab_gui.main import main

if __name__ == "__main__":
    main()
