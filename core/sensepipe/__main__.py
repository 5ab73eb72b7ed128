"""`python -m sensepipe`, which is the `pipe` command."""

from sensepipe_command import main

if __name__ == "__main__":
    main()
