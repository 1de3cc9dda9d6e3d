"""`python -m shine_qd` is the `shine` command."""

from shine_qd.cli import app

if __name__ == "__main__":
    app(prog_name="shine")
