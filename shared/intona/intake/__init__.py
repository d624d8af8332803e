"""Turns sheets, archives and file names into the rows of a job. No Flask, SQL or numerics."""
