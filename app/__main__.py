"""`python -m fangji`."""

from fangji.cli import main

if __name__ == "__main__":
    main()
