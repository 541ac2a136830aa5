"""The checkout's entry point: the same app as the installed `gamespec` command."""

from gamespec.commands.app import main

if __name__ == "__main__":
    main()
