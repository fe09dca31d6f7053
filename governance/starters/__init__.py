"""Ways to get a first audit going: a drafted audit file, and a generated portfolio."""
